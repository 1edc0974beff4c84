/* Replacing an estimate by the real cost. It is a look that first spends or refunds the difference.
 */
#include "patterns/ratelimit/check.h"

#include "patterns/ratelimit/adopted.h"
#include "patterns/ratelimit/deny_cache.h"
#include "patterns/ratelimit/settle_down.lua.h"
#include "patterns/ratelimit/settle_up.lua.h"
#include "patterns/ratelimit/verdict.h"

typedef struct {
    pat__check_op check;
    int64_t estimate, receipt, actual;
    bool is_local; /* The estimate was admitted without the server, which knows nothing of it. */
} settle_op;

static int64_t held_by_server(const settle_op *self) {
    return self->is_local ? 0 : self->estimate;
}

static void read_standing(pat__op *op, const pat__replies *replies) {
    pat__check_op *const check = (pat__check_op *)op;
    pat__report report;
    int64_t server_us;
    if (pat__reply_is_error(replies->at[0]))
        pat__adopted_fail(op, replies->at[0], check->script);
    else if (pat__unpack_reply(replies, &report, 1, &server_us) &&
             pat__verdict_from_report(op->handle, &check->only.moment, server_us, 0, &report,
                                      op->out))
        pat__check_sum_up(check);
    else
        pat__op_unexpected(op);
}

/* Like any adjustment, it does so when it is built and again when it ends. */
static void forget_denials(const pat__charge *one) {
    if (one->limiter->cache)
        pat__deny_cache_forget(one->limiter, one->id);
}

/* The fallback keeps what it admitted, and in an outage adds what the server could not. */
static void settle_locally(const settle_op *self) {
    const pat__local_count count = pat__local_count_of(&self->check.only);
    if (self->actual > self->estimate)
        pat__fallback_check(count, self->actual - self->estimate, PAT__FORCE);
    else if (self->is_local)
        pat__fallback_refund(count, self->estimate - self->actual, self->receipt);
}

static void end_settle(pat__op *op) {
    settle_op *const self = (settle_op *)op;
    const pat_ratelimit *const limiter = op->handle;
    pat_verdict *const verdict = op->out;
    if (self->check.count == 0)
        return;
    forget_denials(&self->check.only);
    const bool is_degraded = pat__check_survive_outage(&self->check);
    if (op->status != PAT_OK || limiter->capacity <= 0)
        return;
    if (limiter->fallback && (is_degraded || self->is_local))
        settle_locally(self);
    if (limiter->fallback && is_degraded) {
        *verdict = pat__fallback_check(pat__local_count_of(&self->check.only), 0, PAT__LOOK);
        pat__check_sum_up(&self->check);
    } else if (!is_degraded) {
        verdict->spent = self->actual;
        verdict->receipt = held_by_server(self) > 0 ? self->receipt : verdict->receipt;
    }
}

static void ask(settle_op *self, const pat_charge *look) {
    pat__op *const op = &self->check.base.op;
    const pat_ratelimit *const limiter = look->limiter;
    const pat__moment *const moment = &self->check.only.moment;
    const int64_t extra = self->actual - held_by_server(self);
    if (extra == 0 || limiter->capacity <= 0 ||
        (extra < 0 && pat__is_for_another_key(limiter, moment, self->receipt))) {
        pat__check_ask(&self->check, look);
        return;
    }
    op->step = read_standing;
    pat__call(op, &(extra > 0 ? settle_up_lua : settle_down_lua)[pat__script_algorithm(limiter)]);
    pat__limiter_state_key(op, limiter, look->subject, moment);
    if (limiter->blocks)
        pat__limiter_block_key(op, limiter, look->subject);
    pat__arg_adjustment(op, limiter, moment->now_ms, extra > 0 ? extra : -extra, self->receipt);
    pat__check_expect_slot_error(&self->check);
}

pat_op pat_ratelimit_settle(const pat_ratelimit *limiter, pat_str subject, const pat_verdict *spent,
                            int64_t actual, pat_verdict *out) {
    static const pat__op_kind kind = {.name = "ratelimit_settle",
                                      .handle = "limiter",
                                      .size = sizeof(settle_op),
                                      .out_size = sizeof *out,
                                      .step = pat__check_read,
                                      .end = end_settle};
    const pat_charge look = {limiter, subject, 0};
    settle_op *const self = pat__op_new(&kind, limiter, out);
    pat__op *const op = (pat__op *)self;
    if (pat__op_ok(op) && pat__check_spent(op, spent) &&
        pat__check_range(op, "what the verdict spent", spent->spent, 0, PAT_MAX_QUOTA) &&
        pat__check_range(op, "actual", actual, 0, PAT_MAX_QUOTA) &&
        pat__check_begin(&self->check, &look)) {
        self->estimate = spent->spent;
        self->receipt = spent->receipt;
        self->is_local = spent->degraded;
        self->actual = actual;
        forget_denials(&self->check.only);
        ask(self, &look);
    }
    return pat__op_ready(op);
}
