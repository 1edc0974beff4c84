/* Leasing jobs. A reserve that finds none learns when the next job is due, and waits until then. A
 * script that adds a job meanwhile wakes it through the queue's channel. */
#include "patterns/queue/internal.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"
#include "core/rewrite.h"
#include "core/token.h"
#include "patterns/queue/reserve.lua.h"

enum {
    TOKEN_BYTES = PAT__LEASE_TOKEN_LENGTH / 4 * 3,
    LONGEST_WAIT_MS = 30000, /* A producer without channel rights wakes nobody. */
    MAX_MERGED_JOBS = 500    /* reserve.lua makes at least this many due jobs ready. */
};

typedef struct {
    pat__op op;
    int64_t max, *until_ms;
    int64_t asked_ms; /* When this attempt began; 0 for the first. */
} reserve_op;

/* Moves jobs first to first + count - 1 of a reply to a new one of the same shape. */
static redisReply *take_jobs(redisReply *from, size_t first, size_t count) {
    const size_t total = from->elements / 3;
    redisReply *const to = pat__reply_new_empty_array(3 * count + 1);
    if (!to)
        return NULL;
    for (size_t i = 0; i < 3 * count; i++) {
        const size_t at = i < 2 * count ? 2 * first + i : 2 * total + first + i - 2 * count;
        to->element[i] = from->element[at];
        from->element[at] = NULL;
    }
    to->element[3 * count] = pat__reply_copy(from->element[3 * total]);
    if (to->element[3 * count])
        return to;
    pat__reply_free(to);
    return NULL;
}

/* Each caller in turn takes as many jobs as it asked for. */
static bool split_jobs(pat__command *const *commands, size_t count, redisReply **reply,
                       redisReply **answers) {
    const size_t max = (size_t)((const reserve_op *)commands[0]->op)->max;
    size_t total, taken = 0;
    if (!pat__is_jobs_reply(*reply, &total) || total > count * max)
        return false;
    for (size_t i = 0; i < count; i++) {
        const size_t share = pat__min_size(max, total - taken);
        answers[i] = take_jobs(*reply, taken, share);
        taken += share;
    }
    return true;
}

/* Reserves with equal arguments become one. Their jobs share the first one's lease token, as the
 * jobs of any one reserve do. */
static const pat__call_form *merge_reserves(pat__op *call, pat__command *const *commands,
                                            size_t *count) {
    static const pat__call_form form = {.split = split_jobs};
    const pat__command *const first = commands[0];
    const size_t max = (size_t)((const reserve_op *)first->op)->max;
    *count = pat__min_size(*count, max < MAX_MERGED_JOBS ? MAX_MERGED_JOBS / max : 1);
    if (*count == 1)
        return NULL;
    pat__queue_call(call, first->op->handle, &reserve_lua);
    for (size_t i = 0; i < first->shared.args; i++)
        PAT__ARG(call, pat__shared_arg(first, i));
    PAT__ARG(call, pat__item_arg(first, 0));
    pat__arg_int(call, (int64_t)*count);
    return &form;
}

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
    pat__queue_call(op, op->handle, &reserve_lua);
    if (!self->until_ms) /* A worker already takes as many jobs at once as it can. */
        pat__set_rewrite(op, merge_reserves);
    PAT__ARG(op, (pat_str){queue->settings, sizeof queue->settings});
    pat__arg_int(op, self->max);
    pat__arg_int(op, pat__op_wait_left_ms(op) > 0);
    pat__item(op);
    PAT__ARG(op, pat__base64(text, token, sizeof token));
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
    } else if (due_ms == 0) { /* The call stopped at one of its limits, and jobs remain. */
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
        if (wait_ms > 0) {
            op->channel = queue->channel;
            pat__op_queue_for(op, op->channel, 0, try_to_reserve);
        }
        try_to_reserve(op, NULL);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out) {
    return pat__queue_reserve(queue, max, wait_ms, out, NULL);
}
