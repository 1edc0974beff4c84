/* Setting and deleting a subject's counter. */
#include "patterns/counter/handle.h"

/* Reads the value that SET or GETDEL has replaced, and returns whether there was one. */
static bool had_value(pat__op *op, const redisReply *reply) {
    return reply->type == REDIS_REPLY_STRING ||
           (!pat__reply_is_nil(reply) && pat__op_unexpected(op));
}

static void read_replaced(pat__op *op, const pat__replies *replies) {
    had_value(op, replies->at[0]);
}

static void read_created(pat__op *op, const pat__replies *replies) {
    *(bool *)op->out = !had_value(op, replies->at[0]);
}

static void read_deleted(pat__op *op, const pat__replies *replies) {
    *(bool *)op->out = had_value(op, replies->at[0]);
}

static pat_op set(pat__op *op, pat_str subject, int64_t value, int64_t ttl_ms, bool only_new) {
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment))
        return pat__op_ready(op);
    const pat_counter *const counter = op->handle;
    if (!pat__counter_check_set(op, value, counter->range, ttl_ms))
        return pat__op_ready(op);
    const int64_t expiry = ttl_ms > 0 ? -ttl_ms : pat__periodic_expiry(&counter->periodic, &moment);
    pat__send(op, PAT_WRITES, "SET");
    pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
    pat__arg_int(op, value);
    pat__arg_text(op, "GET"); /* Makes SET refuse a key of another type. */
    if (expiry != 0) {
        pat__arg_text(op, expiry < 0 ? "PX" : "PXAT");
        pat__arg_int(op, expiry < 0 ? -expiry : expiry);
    }
    if (only_new) {
        pat__arg_text(op, "NX");
        pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

pat_op pat_counter_set(const pat_counter *counter, pat_str subject, int64_t value, int64_t ttl_ms) {
    static const pat__op_kind kind = {
        .name = "counter_set", .handle = "counter", .step = read_replaced};
    return set(pat__op_new(&kind, counter, NULL), subject, value, ttl_ms, false);
}

pat_op pat_counter_create(const pat_counter *counter, pat_str subject, int64_t value,
                          int64_t ttl_ms, bool *created) {
    static const pat__op_kind kind = {.name = "counter_create",
                                      .handle = "counter",
                                      .out_size = sizeof *created,
                                      .step = read_created};
    return set(pat__op_new(&kind, counter, created), subject, value, ttl_ms, true);
}

pat_op pat_counter_delete(const pat_counter *counter, pat_str subject, bool *existed) {
    static const pat__op_kind kind = {.name = "counter_delete",
                                      .handle = "counter",
                                      .out_size = sizeof *existed,
                                      .step = read_deleted};
    pat__op *const op = pat__op_new(&kind, counter, existed);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        pat__send(op, PAT_WRITES, "GETDEL"); /* Unlike DEL, it refuses a key of another type. */
        pat__counter_key(op, PAT__COUNTER_KEY, moment.chosen, subject);
    }
    return pat__op_ready(op);
}
