/* Ending one session. The hash is deleted first and its index entry in a second step, since only
 * the hash says who the user is. */
#include "patterns/session/import.h"
#include "patterns/session/open.h"

#include "patterns/session/unlist.lua.h"

void pat__session_unlist(pat__session_op *self, const pat__session_record *record) {
    if (record->user.len == 0)
        return;
    pat__call(&self->op, &unlist_lua);
    pat__session_index_key(&self->op, self->id.text, record->user);
    PAT__ARG(&self->op, record->handle, pat__session_digest(&self->id));
}

void pat__session_read_unlisted(pat__op *op, const pat__replies *replies) {
    if (replies->at[0]->type != REDIS_REPLY_INTEGER)
        pat__op_unexpected(op);
}

/* What its login handed over must not outlive the session. */
static void delete_handover(pat__op *op, const pat__session_record *record) {
    const char *const tag = record->csrf.ptr + PAT__HANDOVER_TAG_AT;
    if (record->user.len > 0 && pat__session_is_tag(tag)) {
        pat__send(op, PAT_REPEATABLE, "DEL");
        pat__session_handover_key(op, tag, record->user);
    }
}

static void read_unlisted(pat__op *op, const pat__replies *replies) {
    pat__session_read_unlisted(op, replies);
    pat__session_retire_cookie((pat__session_op *)op, NULL);
}

static void read_destroyed(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    pat__session_record record;
    if (replies->count == 0 || pat__session_follow(self, replies->at[0]))
        return;
    if (pat__session_read(op, replies->at[0], &record)) {
        *(bool *)op->out = true;
        pat__session_unlist(self, &record);
        delete_handover(op, &record);
        op->step = read_unlisted;
    }
    if (op->command_count == 0)
        pat__session_retire_cookie(self, NULL);
}

static void send_destroy(pat__session_op *self) {
    pat__session_send_destroy(self);
    self->op.step = read_destroyed;
}

/* An old session that was never imported counts as found. */
static void on_absent(pat__session_op *self) {
    if (pat__session_ended_unimported(self))
        *(bool *)self->op.out = true;
}

pat_op pat_session_destroy(const pat_sessions *store, pat_str id, bool *found) {
    static const pat__op_kind kind = {.name = "session_destroy",
                                      .handle = "store",
                                      .size = sizeof(pat__session_op),
                                      .out_size = sizeof *found,
                                      .step = read_destroyed};
    pat__session_op *const self = pat__op_new(&kind, store, found);
    if (pat__op_ok(self))
        pat__session_open(self, id, PAT__TO_END, send_destroy, on_absent);
    return pat__op_ready(self);
}
