/* Reading a session, and then renewing it or replacing its id if that is due. */
#include "patterns/session/open.h"

#include "core/number.h"
#include "patterns/session/renew.lua.h"
#include "patterns/session/rotate.lua.h"

typedef enum { PEEK, TOUCH, ROTATE } purpose;

typedef struct {
    pat__session_op base;
    purpose purpose;
    pat__session_id successor;
} read_op;

static pat__step_fn read_session;

static void send_commands(pat__session_op *self) {
    pat__session_send_read(self);
    pat__send(&self->op, PAT_READS, "PTTL");
    pat__session_id_key(&self->op, &self->id);
    pat__merge_equal(&self->op);
    self->op.step = read_session;
}

/* Fills the result from a hash. Returns false if the hash is no session: the operation has then
 * found nothing, failed, or gone on to the id's successor. */
static bool read_hash(read_op *self, const redisReply *hash, const pat__session_id *id,
                      pat__session_record *record) {
    pat__op *const op = &self->base.op;
    pat_session *const session = op->out;
    if (pat__session_follow(&self->base, hash) || !pat__session_read(op, hash, record) ||
        !pat__session_fill(op, session, id, record)) {
        pat_session_clear(session);
        return false;
    }
    session->id_changed = self->base.followed > 0 || id == &self->successor;
    return true;
}

static void read_rotated(pat__op *op, const pat__replies *replies) {
    read_op *const self = (read_op *)op;
    pat__session_record record;
    read_hash(self, replies->at[0], &self->successor, &record);
}

static void rotate(read_op *self, const pat__session_record *record) {
    pat__op *const op = &self->base.op;
    const pat_sessions *const store = op->handle;
    char text[PAT__TOKEN_LENGTH];
    const pat_str salt = pat__session_token(op, text);
    self->successor = pat__session_successor(&self->base.id, salt);
    pat__call(op, &rotate_lua);
    pat__session_id_key(op, &self->base.id);
    pat__session_lifetime_words(op, &self->successor, record);
    PAT__ARG(op, pat__session_digest(&self->base.id));
    PAT__ARG(op, salt);
    pat__arg_int(op, store->grace_ms);
    op->step = read_rotated;
}

/* An id that seems to be issued in the future has an unknown age: the clock has been set back. */
static bool rotation_is_due(const pat_sessions *store, int64_t id_age_ms) {
    return store->rotate_ms > 0 && (id_age_ms >= store->rotate_ms || id_age_ms < 0);
}

/* The result keeps the fields that were read before the renewal. */
static void read_renewed(pat__op *op, const pat__replies *replies) {
    read_op *const self = (read_op *)op;
    const pat_sessions *const store = op->handle;
    pat_session *const session = op->out;
    pat__session_record record = {.user = session->user};
    if (pat__reply_is_array(replies->at[0])) {
        if (read_hash(self, replies->at[0], &self->base.id, &record))
            pat__op_unexpected(op);
    } else if (pat__session_read_numbers(op, replies->at[0], &record)) {
        pat__session_fill_times(session, &record);
        if (self->base.followed == 0 &&
            rotation_is_due(store, record.renewed_ms - record.issued_ms))
            rotate(self, &record);
    }
}

static bool renewal_is_due(const pat_sessions *store, const pat__session_record *record,
                           int64_t ttl_ms) {
    const int64_t idle_ms = pat__or_default(record->idle_ms, store->idle_ms);
    const int64_t absolute_ms = pat__or_default(record->absolute_ms, store->absolute_ms);
    const int64_t since_ms = record->granted_ms - ttl_ms;
    if (ttl_ms < 0 || store->refresh_percent == 0)
        return true;
    if (since_ms < 0) /* The server's clock has been set back. */
        return true;

    /* If the last renewal did not give what this store would have, the timeouts have changed. */
    const int64_t left_ms = absolute_ms - record->renewed_ms;
    if (record->granted_ms > pat__min(idle_ms, left_ms) ||
        record->granted_ms < pat__min(idle_ms - idle_ms * store->jitter_percent / 100, left_ms))
        return true;

    /* Without an idle timeout a renewal extends nothing, but it still notices an evicted index. */
    const int64_t span_ms = idle_ms < PAT_MAX_DURATION_MS ? idle_ms : absolute_ms;
    return since_ms >= span_ms * store->refresh_percent / 100 ||
           rotation_is_due(store, record->renewed_ms + since_ms - record->issued_ms);
}

/* A replaced id may have more than grace_ms left if that was lowered, or the clock was set back. */
static void cap_grace(pat__op *op, const pat__session_id *replaced, const redisReply *ttl) {
    const pat_sessions *const store = op->handle;
    int64_t ttl_ms;
    if (pat__reply_int(ttl, &ttl_ms) && ttl_ms > store->grace_ms) {
        pat__send(op, PAT_REPEATABLE, "PEXPIRE");
        pat__session_id_key(op, replaced);
        pat__arg_int(op, store->grace_ms);
    }
}

static void read_session(pat__op *op, const pat__replies *replies) {
    read_op *const self = (read_op *)op;
    const pat_sessions *const store = op->handle;
    pat_session *const session = op->out;
    pat__session_record record;
    pat_str salt;
    if (replies->count == 0)
        return;
    if (self->purpose != PEEK && pat__session_is_replaced(replies->at[0], &salt)) {
        const pat__session_id replaced = self->base.id;
        pat_session_clear(session);
        pat__session_follow(&self->base, replies->at[0]);
        cap_grace(op, &replaced, replies->at[1]);
        return;
    }
    if (!read_hash(self, replies->at[0], &self->base.id, &record))
        return;
    if (!pat__reply_int(replies->at[1], &session->ttl_ms) || session->ttl_ms < -2) {
        pat__op_unexpected(op);
    } else if (session->ttl_ms == -2) { /* It ended or moved between the two commands. */
        send_commands(&self->base);
    } else if (self->purpose == ROTATE && self->base.followed == 0) {
        rotate(self, &record);
    } else if (self->purpose != PEEK && renewal_is_due(store, &record, session->ttl_ms)) {
        pat__call(op, &renew_lua);
        pat__session_lifetime_words(op, &self->base.id, &record);
        pat__merge_equal(op);
        op->step = read_renewed;
    } else if (store->strict_logout && record.user.len > 0) { /* Both scripts check this too. */
        pat__session_check_listed(&self->base, &record, NULL);
    }
}

static pat_op begin(const pat__op_kind *kind, purpose goal, const pat_sessions *store, pat_str id,
                    pat_session *out) {
    read_op *const self = pat__op_new(kind, store, out);
    if (pat__op_ok(self)) {
        self->purpose = goal;
        pat__session_open(&self->base, id, goal == PEEK ? PAT__TO_READ : PAT__TO_TOUCH,
                          send_commands, NULL);
    }
    return pat__op_ready(self);
}

#define READING(its_name)                                                                  \
    {                                                                                      \
        .name = (its_name), .handle = "store", .size = sizeof(read_op),                    \
        .out_size = sizeof(pat_session), .step = read_session, .clear = pat__session_clear \
    }

pat_op pat_session_touch(const pat_sessions *store, pat_str id, pat_session *out) {
    static const pat__op_kind kind = READING("session_touch");
    return begin(&kind, TOUCH, store, id, out);
}

pat_op pat_session_peek(const pat_sessions *store, pat_str id, pat_session *out) {
    static const pat__op_kind kind = READING("session_peek");
    return begin(&kind, PEEK, store, id, out);
}

pat_op pat_session_rotate(const pat_sessions *store, pat_str id, pat_session *out) {
    static const pat__op_kind kind = READING("session_rotate");
    return begin(&kind, ROTATE, store, id, out);
}
