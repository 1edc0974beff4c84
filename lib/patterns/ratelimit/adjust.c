/* Changing what stands against a subject: refund, reset, block and unblock. */
#include "core/number.h"
#include "patterns/ratelimit/block.lua.h"
#include "patterns/ratelimit/deny_cache.h"
#include "patterns/ratelimit/fallback.h"
#include "patterns/ratelimit/packed.h"
#include "patterns/ratelimit/refund.lua.h"
#include "patterns/ratelimit/unblock.lua.h"
#include "patterns/ratelimit/verdict.h"

typedef struct {
    pat__op op;
    pat__subject_id id;
    pat__moment moment;
    int64_t amount, receipt; /* Of a refund. */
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
    if (!self || !pat__limiter_begin(&self->op, limiter, subject, &self->moment))
        return false;
    if (limiter->cache || limiter->fallback)
        self->id = pat__subject_id_of(limiter, subject);
    forget_denials(&self->op);
    return true;
}

#define ADJUSTMENT(its_name) \
    .name = (its_name), .handle = "limiter", .size = sizeof(adjust_op), .end = forget_denials

static pat__local_count local_count_of(const adjust_op *self) {
    return (pat__local_count){self->op.handle, self->id, self->moment.now_ms};
}

static void refund_locally(pat__op *op, const pat__replies *replies) {
    (void)replies;
    const adjust_op *const self = (adjust_op *)op;
    pat__fallback_refund(local_count_of(self), self->amount, self->receipt);
}

static void refund(adjust_op *self, pat_str subject, bool is_local) {
    pat__op *const op = &self->op;
    const pat_ratelimit *const limiter = op->handle;
    if (is_local) {
        op->step = limiter->fallback ? refund_locally : read_done;
    } else if (!pat__is_for_another_key(limiter, &self->moment, self->receipt)) {
        pat__call(op, &refund_lua[pat__script_algorithm(limiter)]);
        pat__limiter_state_key(op, limiter, subject, &self->moment);
        pat__arg_adjustment(op, limiter, self->moment.now_ms, self->amount, self->receipt);
    }
}

pat_op pat_ratelimit_refund(const pat_ratelimit *limiter, pat_str subject, const pat_verdict *spent,
                            int64_t cost) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_refund"), .step = read_done};
    adjust_op *const self = pat__op_new(&kind, limiter, NULL);
    pat__op *const op = (pat__op *)self;
    if (begin(self, limiter, subject) && pat__check_spent(op, spent) &&
        pat__check_range(op, "cost", cost, 0, PAT_MAX_QUOTA) && cost > 0 && spent->spent > 0 &&
        limiter->capacity > 0) {
        self->amount = pat__min(cost, spent->spent);
        self->receipt = spent->receipt;
        refund(self, subject, spent->degraded);
    }
    return pat__op_ready(op);
}

static void read_reset(pat__op *op, const pat__replies *replies) {
    const pat_ratelimit *const limiter = op->handle;
    read_done(op, replies);
    if (limiter->fallback)
        pat__fallback_reset(local_count_of((adjust_op *)op));
}

pat_op pat_ratelimit_reset(const pat_ratelimit *limiter, pat_str subject) {
    static const pat__op_kind kind = {ADJUSTMENT("ratelimit_reset"), .step = read_reset};
    adjust_op *const self = pat__op_new(&kind, limiter, NULL);
    if (begin(self, limiter, subject)) {
        pat__send(&self->op, PAT_WRITES, "UNLINK");
        pat__limiter_state_key(&self->op, limiter, subject, &self->moment);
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
        pat__limiter_time(op, limiter, self->moment.now_ms);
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
        pat__limiter_time(op, limiter, self->moment.now_ms);
    }
    return pat__op_ready(op);
}
