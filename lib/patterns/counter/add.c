/* Adding to a subject's counter. */
#include "patterns/counter/add.h"

#include "patterns/counter/add.lua.h"
#include "patterns/counter/add_guarded.lua.h"

/* Returns whether an earlier attempt had applied the add. */
static bool read_outcome(pat__op *op, const redisReply *reply, int64_t *value) {
    pat_str reason, stored;
    if (pat__reply_int(reply, value))
        return false;
    if (!pat__reply_unpack(reply, "ss", &reason, &stored))
        return pat__op_unexpected(op);
    if (pat__equal(reason, PAT__LIT("repeated")))
        return pat__reply_int(reply->element[1], value) || pat__op_unexpected(op);
    pat__counter_fail_refused(op, reason, stored, NULL);
    return false;
}

static void read_value(pat__op *op, const pat__replies *replies) {
    read_outcome(op, replies->at[0], op->out);
}

static void read_receipt(pat__op *op, const pat__replies *replies) {
    pat_counter_receipt *const receipt = op->out;
    if (!pat__fail_on_receipt_error(op, replies->at[0], &add_guarded_lua[true]))
        receipt->repeated = read_outcome(op, replies->at[0], &receipt->value);
}

/* idempotency_key may be NULL. */
static void call_guarded(pat__op *op, const pat__period_time *moment, pat_str subject,
                         int64_t delta, const pat_str *idempotency_key) {
    const pat_counter *const counter = op->handle;
    pat__digits digits;
    pat__call(op, &add_guarded_lua[idempotency_key != NULL]);
    pat__counter_guard_args(op, PAT__COUNTER_KEY, moment, idempotency_key != NULL);
    pat__item(op);
    pat__counter_key(op, PAT__COUNTER_KEY, moment->chosen, subject);
    if (idempotency_key) {
        pat__receipt_key(op, PAT__COUNTER_KEY, subject, *idempotency_key);
        pat__set_repeatable(op);
    }
    pat__arg_int(op, delta);
    PAT__ARG(op, pat__counter_furthest(&digits, delta, counter->range));
}

/* An add of 1 has always been an INCR, and an ACL may allow only that. */
static void send_plain(pat__op *op, int64_t period, pat_str subject, int64_t delta) {
    pat__send(op, PAT_WRITES, delta == 1 ? "INCR" : "INCRBY");
    pat__item(op);
    pat__counter_key(op, PAT__COUNTER_KEY, period, subject);
    if (delta != 1)
        pat__arg_int(op, delta);
}

pat_op pat_counter_add(const pat_counter *counter, pat_str subject, int64_t delta, int64_t *value) {
    static const pat__op_kind kind = {.name = "counter_add",
                                      .handle = "counter",
                                      .size = sizeof(pat__add_op),
                                      .out_size = sizeof *value,
                                      .step = read_value};
    pat__add_op *const self = pat__op_new(&kind, counter, value);
    pat__op *const op = (pat__op *)self;
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment))
        return pat__op_ready(op);
    self->delta = delta;
    self->expiry = pat__periodic_expiry(&counter->periodic, &moment);
    if (counter->guarded) {
        call_guarded(op, &moment, subject, delta, NULL);
    } else if (self->expiry != 0) {
        pat__call(op, &add_lua);
        pat__arg_int(op, self->expiry);
        pat__item(op);
        pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
        pat__arg_int(op, delta);
    } else {
        send_plain(op, moment.chosen, subject, delta);
    }
    pat__set_rewrite(op, pat__counter_merge_adds);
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
        call_guarded(op, &moment, subject, delta, &idempotency_key);
    return pat__op_ready(op);
}
