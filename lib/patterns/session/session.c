#include "patterns/session/store.h"

#include "patterns/session/create.lua.h"
#include "patterns/session/destroy.lua.h"
#include "patterns/session/evict.lua.h"
#include "patterns/session/renew.lua.h"

typedef struct {
    pat__op op;
    pat__session_id id;
    pat_session made;
} session_op;

static pat_str id_of(const session_op *self) {
    return (pat_str){self->id.text, sizeof self->id.text};
}

static void read_count(pat__op *op, const pat__replies *replies) {
    int64_t count;
    if (!pat__reply_int(replies->at[0], &count))
        pat__op_unexpected(op);
}

static void read_created(pat__op *op, const pat__replies *replies) {
    session_op *const self = (session_op *)op;
    pat_session *const session = op->out;
    const redisReply *surplus;
    int64_t created_us;
    size_t bytes = 0;
    *session = self->made;
    self->made = (pat_session){0};
    if (!pat__reply_unpack(replies->at[0], "nna", &created_us, &session->ttl_ms, &surplus) ||
        !pat__reply_strings(surplus, &bytes)) {
        pat__op_unexpected(op);
        return;
    }
    if (surplus->elements == 0)
        return;
    pat__call(op, &evict_lua);
    pat__session_index_key(op, self->id.text, session->user);
    for (size_t i = 0; i < surplus->elements; i++)
        if (surplus->element[i]->len > PAT__CREATED_LENGTH || pat__op_unexpected(op))
            pat__session_key(op, self->id.text,
                             pat__skip(pat__string_at(surplus, i), PAT__CREATED_LENGTH));
    for (size_t i = 0; i < surplus->elements; i++)
        PAT__ARG(op, pat__string_at(surplus, i));
    op->step = read_count;
}

static void end_create(pat__op *op) {
    pat_session_clear(&((session_op *)op)->made);
}

pat_op pat_session_create(const pat_sessions *store, pat_str user, const pat_field *fields,
                          size_t count, pat_session *out) {
    static const pat__op_kind kind = {.name = "session_create",
                                      .handle = "store",
                                      .size = sizeof(session_op),
                                      .out_size = sizeof *out,
                                      .step = read_created,
                                      .clear = pat__session_clear,
                                      .end = end_create};
    session_op *const self = pat__op_new(&kind, store, out);
    pat__op *const op = (pat__op *)self;
    pat__session_record record = {.user = user, .field_count = count};
    unsigned char csrf[PAT__CSRF_SIZE];
    char csrf_text[PAT__CSRF_LENGTH];
    if (!pat__op_ok(op) || !pat__check_subject(op, "user", user) ||
        !pat__session_check_fields(op, fields, count, &record.field_bytes) ||
        !pat__session_id_make(op, &self->id, user) || !pat__random(op, csrf, sizeof csrf) ||
        !pat__session_fill(op, &self->made, id_of(self), &record, fields))
        return pat__op_ready(op);
    pat__call(op, &create_lua);
    pat__session_lifetime_words(op, &self->id, user, 0, 0);
    pat__arg_int(op, 0);
    pat__arg_int(op, 0);
    pat__arg_int(op, store->max_per_user);
    pat__arg_int(op, (int64_t)record.field_bytes);
    pat__arg_text(op, "u");
    PAT__ARG(op, pat__base64(csrf_text, csrf, sizeof csrf), user);
    for (size_t i = 0; i < count; i++) {
        PAT__ARG(op, PAT__LIT("."), fields[i].name);
        PAT__ARG(op, fields[i].value);
    }
    return pat__op_ready(op);
}

static void read_renewal(pat__op *op, const pat__replies *replies) {
    pat_session *const session = op->out;
    if (!pat__reply_int(replies->at[0], &session->ttl_ms))
        pat__op_unexpected(op);
    else if (session->ttl_ms <= 0)
        pat_session_clear(session);
}

static void read_session(pat__op *op, const pat__replies *replies) {
    const session_op *const self = (session_op *)op;
    const pat_sessions *const store = op->handle;
    pat_session *const session = op->out;
    pat__session_record record;
    int64_t ttl_ms;
    if (replies->count == 0 || !pat__session_read(op, replies->at[0], &record))
        return;
    if (!pat__reply_int(replies->at[1], &ttl_ms)) {
        pat__op_unexpected(op);
        return;
    }
    if (ttl_ms < -1 || !pat__session_fill(op, session, id_of(self), &record, NULL))
        return;
    session->ttl_ms = ttl_ms;
    const int64_t refresh_ms =
        pat__or_default(record.idle_ms, store->idle_ms) * store->refresh_percent / 100;
    if (ttl_ms >= 0 && refresh_ms > 0 && record.granted_ms - ttl_ms < refresh_ms)
        return;
    pat__call(op, &renew_lua);
    pat__session_lifetime_words(op, &self->id, record.user, record.idle_ms, record.absolute_ms);
    op->step = read_renewal;
}

pat_op pat_session_touch(const pat_sessions *store, pat_str id, pat_session *out) {
    static const pat__op_kind kind = {.name = "session_touch",
                                      .handle = "store",
                                      .size = sizeof(session_op),
                                      .out_size = sizeof *out,
                                      .step = read_session,
                                      .clear = pat__session_clear};
    session_op *const self = pat__op_new(&kind, store, out);
    pat__op *const op = (pat__op *)self;
    if (pat__op_ok(op) && pat__session_id_parse(&self->id, id)) {
        pat__send(op, PAT_READS, "HGETALL");
        pat__session_key(op, self->id.text, pat__session_digest(&self->id));
        pat__send(op, PAT_READS, "PTTL");
        pat__session_key(op, self->id.text, pat__session_digest(&self->id));
    }
    return pat__op_ready(op);
}

static void read_destroyed(pat__op *op, const pat__replies *replies) {
    const session_op *const self = (session_op *)op;
    pat__session_record record;
    if (replies->count == 0 || !pat__session_read(op, replies->at[0], &record))
        return;
    *(bool *)op->out = true;
    if (record.user.len == 0)
        return;
    pat__send(op, PAT_REPEATABLE, "ZREM");
    pat__session_index_key(op, self->id.text, record.user);
    PAT__ARG(op, record.created, pat__session_digest(&self->id));
    op->step = read_count;
}

pat_op pat_session_destroy(const pat_sessions *store, pat_str id, bool *found) {
    static const pat__op_kind kind = {.name = "session_destroy",
                                      .handle = "store",
                                      .size = sizeof(session_op),
                                      .out_size = sizeof *found,
                                      .step = read_destroyed};
    session_op *const self = pat__op_new(&kind, store, found);
    pat__op *const op = (pat__op *)self;
    if (pat__op_ok(op) && pat__session_id_parse(&self->id, id)) {
        pat__call(op, &destroy_lua);
        pat__session_key(op, self->id.text, pat__session_digest(&self->id));
    }
    return pat__op_ready(op);
}
