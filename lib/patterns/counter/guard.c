/* The C side of includes/guard.lua, and reading stored counts. */
#include "patterns/counter/handle.h"

#include <stdio.h>

void pat__counter_guard_args(pat__op *op, pat__counter_part part, const pat__period_time *moment,
                             bool once) {
    const pat_counter *const counter = op->handle;
    const int64_t expiry = pat__periodic_expiry(&counter->periodic, moment);
    if (part == PAT__TOTALS_KEY)
        pat__periodic_arg_expiry(op, &counter->periodic, expiry);
    else
        pat__arg_int(op, expiry); /* The script gives it only to a new counter. */
    pat__arg_int(op, counter->must_exist);
    if (once)
        pat__arg_int(op, counter->idempotency_ms);
}

/* Lua's arithmetic is not exact over int64, so this subtracts and the script only compares. */
pat_str pat__counter_furthest(pat__digits *digits, int64_t delta, pat__range range) {
    int64_t furthest = INT64_MAX;
    if (delta != 0 && __builtin_sub_overflow(delta > 0 ? range.max : range.min, delta, &furthest))
        return pat_cstr(delta > 0 ? "-1e30" : "1e30"); /* No value leaves room for delta. */
    return pat__format_int(digits, furthest);
}

typedef struct {
    char text[80];
} description;

static description describe(const pat_str *total) {
    description which = {"the counter"};
    if (total)
        (void)snprintf(which.text, sizeof which.text, "total \"%.*s\"", PAT__SHOW(total[0]));
    return which;
}

void pat__counter_fail_missing(pat__op *op, const pat_str *total) {
    pat__op_fail(op, PAT_EDATA,
                 "%s does not exist, and must_exist is set: check the spelling, or create it",
                 describe(total).text);
}

void pat__counter_fail_refused(pat__op *op, pat_str reason, pat_str value, const pat_str *total) {
    const bool high = pat__equal(reason, PAT__LIT("high"));
    if (high || pat__equal(reason, PAT__LIT("low")))
        pat__op_fail(op, PAT_ERANGE, "%s is %.*s and would pass its %s; nothing was changed",
                     describe(total).text, PAT__SHOW(value), high ? "maximum" : "minimum");
    else if (pat__equal(reason, PAT__LIT("missing")))
        pat__counter_fail_missing(op, total);
    else if (pat__equal(reason, PAT__LIT("reused")))
        pat__op_fail(op, PAT_EDATA,
                     "the idempotency key was used for a different add; nothing was changed");
    else
        pat__op_unexpected(op);
}

bool pat__counter_check_set(pat__op *op, int64_t value, pat__range range, int64_t ttl_ms) {
    return pat__check_range(op, "value", value, range.min, range.max) &&
           pat__check_range(op, "ttl_ms", ttl_ms, 0, PAT_MAX_DURATION_MS);
}

bool pat__counter_read(pat__op *op, const redisReply *reply, int64_t *value) {
    *value = 0;
    if (pat__reply_is_nil(reply))
        return false;
    if (reply->type != REDIS_REPLY_STRING)
        pat__op_unexpected(op);
    else if (!pat__reply_int(reply, value))
        pat__op_fail(op, PAT_EDATA,
                     "the key holds something other than a 64-bit integer; use another name or "
                     "delete the key");
    return true;
}
