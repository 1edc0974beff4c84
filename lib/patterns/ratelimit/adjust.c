/* Changing what stands against a subject: refund, reset, block and unblock. */
#include "patterns/ratelimit/limiter.h"

#include "core/number.h"
#include "patterns/ratelimit/block.lua.h"
#include "patterns/ratelimit/packed.h"
#include "patterns/ratelimit/refund.lua.h"
#include "patterns/ratelimit/unblock.lua.h"

typedef struct {
    pat__op op;
    pat__subject_id id;
    int64_t now_ms;
} adjust_op;

/* Done when the operation is built, for the checks that follow it in a pipeline, and again when it
 * ends, for denials that were under way. */
static void forget_denials(pat__op *op) {
    const pat_ratelimit *const limiter = op->handle;
    if (limiter && limiter->cache)
        pat__deny_cache_forget(limiter, ((adjust_op *)op)->id);
}

static void read_done(pat__op *op, const pat__replies *replies) {
    if (replies->count > 0)
        pat__step_count(op, replies);
}

static bool begin(adjust_op *self, const pat_ratelimit *limiter, pat_str subject) {
    if (!self || !pat__limiter_begin(&self->op, limiter, subject, &self->now_ms))
        return false;
    if (limiter->cache)
        self->id = pat__deny_cache_id(limiter, subject);
    forget_denials(&self->op);
    return true;
}

#define ADJUSTMENT(its_name) \
    .name = (its_name), .handle = "limiter", .size = sizeof(adjust_op), .end = forget_denials

/* The script does not know which window an adopted key is for. */
static bool is_for_another_key(const pat_ratelimit *limiter, int64_t now_ms, int64_t receipt) {
    return pat__limiter_adopts(limiter) && receipt != now_ms - now_ms % limiter->window_ms;
}

pat_op pat_ratelimit_refund(const pat_ratelimit *limiter, pat_str subject, const pat_verdict *spent,
                            int64_t cost) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_refund"), .step = read_done};
    adjust_op *const self = pat__op_new(&kind, limiter, NULL);
    pat__op *const op = (pat__op *)self;
    if (begin(self, limiter, subject) && pat__check_given(op, "spent", spent) &&
        pat__check_range(op, "cost", cost, 0, PAT_MAX_QUOTA) &&
        pat__check_range(op, "the verdict's receipt", spent->receipt, 0, PAT__MAX_EXACT) &&
        cost > 0 && spent->spent > 0 && limiter->capacity > 0 &&
        !is_for_another_key(limiter, self->now_ms, spent->receipt)) {
        char packed[PAT__RULE_SIZE + 2 * sizeof(double)];
        char *const amount_at = pat__pack_rule(packed, limiter, self->now_ms, false);
        pat__pack_number(pat__pack_number(amount_at, pat__min(cost, spent->spent)), spent->receipt);
        pat__call(op, &refund_lua[pat__script_algorithm(limiter)]);
        pat__limiter_state_key(op, limiter, subject, self->now_ms);
        PAT__ARG(op, {packed, sizeof packed});
    }
    return pat__op_ready(op);
}

pat_op pat_ratelimit_reset(const pat_ratelimit *limiter, pat_str subject) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_reset"), .step = read_done};
    adjust_op *const self = pat__op_new(&kind, limiter, NULL);
    if (begin(self, limiter, subject)) {
        pat__send(&self->op, PAT_WRITES, "UNLINK");
        pat__limiter_state_key(&self->op, limiter, subject, self->now_ms);
    }
    return pat__op_ready(self);
}

static bool check_blocks(pat__op *op, const pat_ratelimit *limiter) {
    return limiter->blocks ||
           pat__op_fail(op, PAT_EINVAL,
                        "this limiter's checks ignore blocks: set its blocks option");
}

pat_op pat_ratelimit_block(const pat_ratelimit *limiter, pat_str subject, int64_t duration_ms) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_block"), .step = read_done};
    adjust_op *const self = pat__op_new(&kind, limiter, NULL);
    pat__op *const op = (pat__op *)self;
    if (begin(self, limiter, subject) && check_blocks(op, limiter) &&
        (duration_ms == PAT_FOREVER ||
         pat__check_range(op, "duration_ms", duration_ms, 1, PAT_MAX_DURATION_MS))) {
        pat__call(op, &block_lua);
        pat__limiter_block_key(op, limiter, subject);
        pat__arg_int(op, duration_ms == PAT_FOREVER ? -1 : duration_ms);
        pat__limiter_time(op, limiter, self->now_ms);
    }
    return pat__op_ready(op);
}

pat_op pat_ratelimit_unblock(const pat_ratelimit *limiter, pat_str subject, bool *was_blocked) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_unblock"),
                                      .out_size = sizeof *was_blocked, .step = pat__step_flag};
    adjust_op *const self = pat__op_new(&kind, limiter, was_blocked);
    pat__op *const op = (pat__op *)self;
    if (begin(self, limiter, subject) && check_blocks(op, limiter)) {
        pat__call(op, &unblock_lua);
        pat__limiter_block_key(op, limiter, subject);
        pat__limiter_time(op, limiter, self->now_ms);
    }
    return pat__op_ready(op);
}
