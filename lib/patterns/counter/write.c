/* Changing a subject's counter. */
#include "patterns/counter/handle.h"

#include "patterns/counter/add.lua.h"
#include "patterns/counter/add_guarded.lua.h"
#include "patterns/counter/set.lua.h"

/* Returns whether an earlier attempt had applied it. */
static bool read_outcome(pat__op *op, const redisReply *reply, int64_t *value) {
    pat_str reason, stored;
    if (pat__reply_int(reply, value))
        return false;
    if (!pat__reply_unpack(reply, "ss", &reason, &stored))
        return pat__op_unexpected(op);
    if (pat__equal(reason, PAT__LIT("repeated")))
        return pat__reply_int(reply->element[1], value) || pat__op_unexpected(op);
    pat__counter_refuse(op, reason, stored, NULL);
    return false;
}

static void read_value(pat__op *op, const pat__replies *replies) {
    read_outcome(op, replies->at[0], op->out);
}

static void read_receipt(pat__op *op, const pat__replies *replies) {
    pat_counter_receipt *const receipt = op->out;
    receipt->repeated = read_outcome(op, replies->at[0], &receipt->value);
}

static void add_guarded(pat__op *op, const pat__period_time *moment, pat_str subject, int64_t delta,
                        const pat_str *idempotency_key) {
    const pat_counter *const counter = op->handle;
    pat__call(op, &add_guarded_lua);
    pat__counter_guard_args(op, moment, idempotency_key != NULL);
    pat__item(op);
    pat__counter_key(op, PAT__COUNTER_KEY, moment->chosen, subject);
    if (idempotency_key) {
        pat__receipt_key(op, PAT__COUNTER_KEY, subject, *idempotency_key);
        pat__set_repeatable(op);
    }
    pat__counter_delta_args(op, delta, counter->range);
}

pat_op pat_counter_add(const pat_counter *counter, pat_str subject, int64_t delta, int64_t *value) {
    static const pat__op_kind kind = {
        .name = "counter_add", .handle = "counter", .out_size = sizeof *value, .step = read_value};
    pat__op *const op = pat__op_new(&kind, counter, value);
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment))
        return pat__op_ready(op);
    if (counter->guarded) {
        add_guarded(op, &moment, subject, delta, NULL);
    } else {
        pat__call(op, &add_lua);
        pat__periodic_expiry(op, &counter->periodic, &moment);
        pat__item(op);
        pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
        pat__arg_int(op, delta);
    }
    return pat__op_ready(op);
}

pat_op pat_counter_add_once(const pat_counter *counter, pat_str subject, int64_t delta,
                            pat_str idempotency_key, pat_counter_receipt *out) {
    static const pat__op_kind kind = {.name = "counter_add_once",
                                      .handle = "counter",
                                      .out_size = sizeof *out,
                                      .step = read_receipt};
    pat__op *const op = pat__op_new(&kind, counter, out);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment) &&
        pat__check_idempotency_key(op, idempotency_key))
        add_guarded(op, &moment, subject, delta, &idempotency_key);
    return pat__op_ready(op);
}

static pat_op set(pat__op *op, pat_str subject, int64_t value, int64_t ttl_ms, bool only_new) {
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment))
        return pat__op_ready(op);
    const pat_counter *const counter = op->handle;
    if (pat__counter_check_set(op, value, counter->range, ttl_ms)) {
        pat__call(op, &set_lua);
        pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
        pat__arg_int(op, value);
        if (ttl_ms > 0)
            pat__arg_int(op, -ttl_ms);
        else
            pat__periodic_expiry(op, &counter->periodic, &moment);
        pat__arg_int(op, only_new);
        if (only_new)
            pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

pat_op pat_counter_set(const pat_counter *counter, pat_str subject, int64_t value, int64_t ttl_ms) {
    static const pat__op_kind kind = {
        .name = "counter_set", .handle = "counter", .step = pat__step_count};
    return set(pat__op_new(&kind, counter, NULL), subject, value, ttl_ms, false);
}

pat_op pat_counter_create(const pat_counter *counter, pat_str subject, int64_t value,
                          int64_t ttl_ms, bool *created) {
    static const pat__op_kind kind = {.name = "counter_create",
                                      .handle = "counter",
                                      .out_size = sizeof *created,
                                      .step = pat__step_flag};
    return set(pat__op_new(&kind, counter, created), subject, value, ttl_ms, true);
}

static void read_deleted(pat__op *op, const pat__replies *replies) {
    if (replies->at[0]->type == REDIS_REPLY_STRING)
        *(bool *)op->out = true;
    else if (!pat__reply_is_nil(replies->at[0]))
        pat__op_unexpected(op);
}

pat_op pat_counter_delete(const pat_counter *counter, pat_str subject, bool *existed) {
    static const pat__op_kind kind = {.name = "counter_delete",
                                      .handle = "counter",
                                      .out_size = sizeof *existed,
                                      .step = read_deleted};
    pat__op *const op = pat__op_new(&kind, counter, existed);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        pat__send(op, PAT_WRITES, "GETDEL"); /* Unlike DEL, it spares keys of other types. */
        pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
    }
    return pat__op_ready(op);
}
