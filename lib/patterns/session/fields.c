/* Writing a session's fields. */
#include "patterns/session/open.h"

#include "patterns/session/add.lua.h"
#include "patterns/session/remove.lua.h"
#include "patterns/session/set.lua.h"

typedef struct {
    pat__session_op base;
    const pat__script *script;
    const pat_field *fields; /* Their values are empty, except for set.lua. */
    size_t count;
    int64_t delta;
} edit_op;

static void send_commands(pat__session_op *base) {
    const edit_op *const self = (edit_op *)base;
    pat__op *const op = &base->op;
    pat__call(op, self->script);
    if (self->script != &remove_lua)
        pat__arg_int(op, (int64_t)((const pat_sessions *)op->handle)->max_bytes);
    pat__item(op);
    pat__session_id_key(op, &base->id);
    if (self->script != &remove_lua)
        pat__session_field_words(op, self->fields, self->count);
    for (size_t i = 0; self->script == &remove_lua && i < self->count; i++)
        PAT__ARG(op, PAT__LIT("."), self->fields[i].name);
    if (self->script == &add_lua)
        pat__arg_int(op, self->delta);
    op->step = op->kind->step;
}

/* Returns the script's reply if it found the session, else NULL. */
static const redisReply *reply_if_found(pat__op *op, const pat__replies *replies) {
    pat__session_record record;
    if (replies->count == 0 || pat__session_follow((pat__session_op *)op, replies->at[0]))
        return NULL;
    const redisReply *const reply = replies->at[0];
    if (reply->type == REDIS_REPLY_INTEGER || reply->type == REDIS_REPLY_STRING)
        return reply;
    if (pat__session_read(op, reply, &record))
        pat__op_unexpected(op);
    return NULL;
}

static void read_found(pat__op *op, const pat__replies *replies) {
    *(bool *)op->out = reply_if_found(op, replies) != NULL;
}

static void read_sum(pat__op *op, const pat__replies *replies) {
    pat_session_sum *const sum = op->out;
    const redisReply *const reply = reply_if_found(op, replies);
    sum->found = reply && (pat__reply_int(reply, &sum->value) || pat__op_unexpected(op));
}

static void read_taken(pat__op *op, const pat__replies *replies) {
    pat_session_taken *const taken = op->out;
    const redisReply *const reply = reply_if_found(op, replies);
    pat_str stored;
    pat_field field;
    taken->found = reply != NULL;
    if (!reply || !pat__reply_text(reply, &stored))
        return;
    if (!pat__session_unpack_field(stored, &field)) {
        pat__session_fail_foreign(op);
        return;
    }
    char *text = pat__op_alloc_result(op, field.value.len + 1);
    if (text)
        taken->value = pat__copy_and_advance(&text, field.value);
}

void pat_session_taken_clear(pat_session_taken *taken) {
    if (taken) {
        pat__free_const(taken->value.ptr);
        *taken = (pat_session_taken){0};
    }
}

static void clear_taken(void *taken) {
    pat_session_taken_clear(taken);
}

static pat_op begin(edit_op *self, const pat__script *script, pat_str id, const pat_field *fields,
                    size_t count) {
    if (!pat__op_ok(self))
        return pat__op_ready(self);
    self->script = script;
    self->fields = pat__session_keep_fields(&self->base.op, fields, &count);
    self->count = count;
    if (self->fields)
        pat__session_open(&self->base, id, PAT__TO_USE, send_commands, NULL);
    return pat__op_ready(self);
}

#define EDITING(its_name) .name = (its_name), .handle = "store", .size = sizeof(edit_op)

pat_op pat_session_set(const pat_sessions *store, pat_str id, const pat_field *fields, size_t count,
                       bool *found) {
    static const pat__op_kind kind = {EDITING("session_set"), .out_size = sizeof *found,
                                      .step = read_found};
    return begin(pat__op_new(&kind, store, found), &set_lua, id, fields, count);
}

pat_op pat_session_remove(const pat_sessions *store, pat_str id, const pat_str *names, size_t count,
                          bool *found) {
    static const pat__op_kind kind = {EDITING("session_remove"), .out_size = sizeof *found,
                                      .step = read_found};
    pat__op *const op = pat__op_new(&kind, store, found);
    pat_field *const fields = pat__op_ok(op) && pat__check_array(op, "names", names, count)
                                  ? pat__op_alloc(op, count * sizeof *fields)
                                  : NULL;
    for (size_t i = 0; fields && i < count; i++)
        fields[i] = (pat_field){.name = names[i]};
    return begin((edit_op *)op, &remove_lua, id, fields, count);
}

pat_op pat_session_add(const pat_sessions *store, pat_str id, pat_str name, int64_t delta,
                       pat_session_sum *out) {
    static const pat__op_kind kind = {EDITING("session_add"), .out_size = sizeof *out,
                                      .step = read_sum};
    edit_op *const self = pat__op_new(&kind, store, out);
    if (self)
        self->delta = delta;
    return begin(self, &add_lua, id, &(pat_field){.name = name}, 1);
}

pat_op pat_session_take(const pat_sessions *store, pat_str id, pat_str name,
                        pat_session_taken *out) {
    static const pat__op_kind kind = {EDITING("session_take"), .out_size = sizeof *out,
                                      .step = read_taken, .clear = clear_taken};
    return begin(pat__op_new(&kind, store, out), &remove_lua, id, &(pat_field){.name = name}, 1);
}
