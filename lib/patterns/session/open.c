#include "patterns/session/open.h"

#include "patterns/session/import.h"

static void read_orphan_ended(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    pat__session_record record;
    if (pat__session_follow(self, replies->at[0]))
        return;
    pat__session_read(op, replies->at[0], &record);
    pat__op_unchanged(op); /* The session had ended already, to all appearances. */
    self->send(self);
}

/* Without an entry, the session has moved to a new id since it was read, or its index was lost. */
static void read_entry(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    double expiry;
    if (pat__reply_is_nil(replies->at[0])) {
        pat__session_send_destroy(self);
        op->step = read_orphan_ended;
    } else if (!pat__reply_double(replies->at[0], &expiry)) {
        pat__op_unexpected(op);
    } else if (self->if_listed) {
        self->if_listed(self);
    }
}

void pat__session_check_listed(pat__session_op *self, const pat__session_record *record,
                               pat__session_fn *if_listed) {
    pat__op *const op = &self->op;
    pat__send(op, PAT_READS, "ZSCORE");
    pat__session_index_key(op, self->id.text, record->user);
    PAT__ARG(op, record->handle, pat__session_digest(&self->id));
    pat__merge_equal(op);
    self->if_listed = if_listed;
    op->step = read_entry;
}

static void proceed(pat__session_op *self) {
    self->send = self->checked_send;
    self->send(self);
}

static void read_before_use(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    pat__session_record record;
    if (pat__session_follow(self, replies->at[0]))
        return;
    if (pat__session_read(op, replies->at[0], &record) && record.user.len > 0)
        pat__session_check_listed(self, &record, proceed);
    else
        proceed(self);
}

static void send_read_before_use(pat__session_op *self) {
    pat__session_send_read(self);
    self->op.step = read_before_use;
}

void pat__session_open(pat__session_op *self, pat_str text, pat__session_purpose purpose,
                       pat__session_fn *send, pat__session_fn *absent) {
    const pat_sessions *const store = self->op.handle;
    self->checked_send = send;
    self->send = store->strict_logout && purpose == PAT__TO_USE ? send_read_before_use : send;
    if (pat__session_id_parse(&self->id, text))
        self->send(self);
    else if (store->import_template.has_subject && pat__is_old_cookie(text))
        pat__session_import_cookie(self, text, purpose, absent);
    else if (absent)
        absent(self);
}
