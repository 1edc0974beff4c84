/* Leasing jobs. A reserve that finds none asks to be woken and learns when one will be due. The
 * next script that adds a job wakes it sooner. */
#include "patterns/queue/internal.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"
#include "core/token.h"
#include "patterns/queue/reserve.lua.h"

enum {
    TOKEN_BYTES = PAT__LEASE_TOKEN_LENGTH / 4 * 3,
    LONGEST_WAIT_MS = 30000 /* A producer without channel rights wakes nobody. */
};

typedef struct {
    pat__op op;
    int64_t max, *until_ms;
    int64_t asked_ms; /* When this attempt began; 0 for the first. */
} reserve_op;

static pat__step_fn read_reserved;

static void try_to_reserve(pat__op *op, const pat__replies *none) {
    reserve_op *const self = (reserve_op *)op;
    const pat_queue *const queue = op->handle;
    unsigned char token[TOKEN_BYTES];
    char text[PAT__LEASE_TOKEN_LENGTH];
    (void)none;
    if (!pat__random(op, token, sizeof token))
        return;
    self->asked_ms = op->started_ms ? pat__monotonic_ms() : 0;
    op->step = read_reserved;
    pat__queue_call(op, &reserve_lua);
    pat__arg_int(op, self->max);
    pat__arg_int(op, queue->lease_ms);
    PAT__ARG(op, pat__base64(text, token, sizeof token));
    pat__arg_int(op, queue->max_attempts);
    pat__arg_int(op, queue->max_dead);
    pat__arg_int(op, pat__op_wait_left_ms(op) > 0);
}

static void read_reserved(pat__op *op, const pat__replies *replies) {
    const reserve_op *const self = (reserve_op *)op;
    pat_jobs *const jobs = op->out;
    int64_t due_ms;
    if (!pat__read_jobs(op, replies->at[0], &due_ms))
        return;
    if (jobs->count > (size_t)self->max) {
        pat__op_unexpected(op);
    } else if (jobs->count > 0) {
        const int64_t until_ms = pat__lease_end_ms(((const pat_queue *)op->handle)->lease_ms,
                                                   pat__or_default(self->asked_ms, op->started_ms));
        jobs->valid_ms = pat__max(0, until_ms - pat__monotonic_ms());
        if (self->until_ms)
            *self->until_ms = until_ms;
    } else if (due_ms == 0) { /* A whole batch of expired jobs died, and there are more. */
        pat__op_unchanged(op);
        pat__op_progress(op);
        try_to_reserve(op, NULL);
    } else {
        pat__op_unchanged(op);
        op->step = try_to_reserve;
        pat__op_wait(op, due_ms > 0 ? pat__min(due_ms, LONGEST_WAIT_MS) : LONGEST_WAIT_MS);
    }
}

pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          int64_t *until_ms) {
    static const pat__op_kind kind = {.name = "queue_reserve",
                                      .handle = "queue",
                                      .size = sizeof(reserve_op),
                                      .out_size = sizeof *out,
                                      .clear = pat__jobs_clear};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op) &&
        pat__check_range(op, "max", (int64_t)pat__min_size(max, INT64_MAX), 1, PAT_MAX_BATCH) &&
        pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS)) {
        ((reserve_op *)op)->max = (int64_t)max;
        ((reserve_op *)op)->until_ms = until_ms;
        op->max_wait_ms = wait_ms;
        if (wait_ms > 0)
            op->channel = queue->channel;
        try_to_reserve(op, NULL);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out) {
    return pat__queue_reserve(queue, max, wait_ms, out, NULL);
}
