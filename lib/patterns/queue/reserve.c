/* Leasing jobs. A reserve that finds none learns when the next job is due, and waits until then. A
 * script that adds a job meanwhile wakes it through the queue's channel. A large reserve takes its
 * jobs in several steps, and one that finds a schedule due first fires its tick. */
#include "patterns/queue/ticks.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"
#include "core/rewrite.h"
#include "core/token.h"
#include "patterns/queue/reserve.lua.h"

enum {
    TOKEN_BYTES = PAT__LEASE_TOKEN_LENGTH / 4 * 3,
    TICK_FIRST = -2,            /* As in reserve.lua. */
    MAX_REPLY_BYTES = 16777216, /* As in includes/reply_limit.lua, for all steps together. */
    MAX_STEPS = PAT_MAX_BATCH / PAT__RESERVE_STEP
};

typedef struct {
    pat__ticking_op base;
    size_t max;
    bool has_ticked; /* It asks for jobs next, however many more ticks are due. */
    pat__worker_reserve *worker;
    int64_t asked_ms;             /* When this attempt began; 0 for the first. */
    redisReply *steps[MAX_STEPS]; /* The replies that had jobs. */
    size_t step_count, job_count, bytes;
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
    const size_t max = ((const reserve_op *)commands[0]->op)->max;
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

static void call_reserve(pat__op *op, const pat_queue *queue, bool for_worker) {
    pat__queue_call(op, queue, &reserve_lua[for_worker],
                    queue->rate_id != 0 ? PAT__RATE_KEYS
                    : queue->keeps_done ? PAT__RESULT_KEYS
                                        : PAT__CONTROL_KEYS);
}

/* Reserves with equal arguments become one. Their jobs share the first one's lease token, as the
 * jobs of any one reserve do. */
static const pat__call_form *merge_reserves(pat__op *call, pat__command *const *commands,
                                            size_t *count) {
    static const pat__call_form form = {.split = split_jobs};
    const pat__command *const first = commands[0];
    const size_t max = ((const reserve_op *)first->op)->max;
    *count = pat__min_size(*count, PAT__RESERVE_STEP / max);
    if (*count == 1)
        return NULL;
    call_reserve(call, first->op->handle, false);
    for (size_t i = 0; i < first->shared.args; i++)
        PAT__ARG(call, pat__shared_arg(first, i));
    PAT__ARG(call, pat__item_arg(first, 0));
    pat__arg_int(call, (int64_t)*count);
    return &form;
}

static pat__step_fn read_reserved;

static size_t step_size(const reserve_op *self) {
    return pat__min_size(self->max - self->job_count, PAT__RESERVE_STEP);
}

static void send_step(reserve_op *self) {
    pat__op *const op = &self->base.op;
    const pat_queue *const queue = op->handle;
    unsigned char token[TOKEN_BYTES];
    char text[PAT__LEASE_TOKEN_LENGTH];
    if (!pat__random(op, token, sizeof token))
        return;
    op->step = read_reserved;
    call_reserve(op, queue, self->worker != NULL);
    /* A worker already takes as many jobs at once as it can. */
    if (!self->worker && self->max < PAT__RESERVE_STEP)
        pat__set_rewrite(op, merge_reserves);
    pat__queue_arg_settings(op, queue);
    pat__arg_int(op, (int64_t)step_size(self));
    const bool waits = self->job_count == 0 && pat__op_wait_left_ms(op) > 0;
    pat__arg_int(op, waits + 2 * (self->has_ticked || self->job_count > 0));
    self->has_ticked = false;
    pat__item(op);
    PAT__ARG(op, pat__base64(text, token, sizeof token));
    if (self->worker) {
        pat__arg_int(op, self->worker->may_take_suspect);
    } else if (self->job_count > 0) {
        pat__arg_int(op, 1);
        pat__arg_int(op, MAX_REPLY_BYTES - (int64_t)self->bytes);
    }
}

static void try_to_reserve(pat__op *op, const pat__replies *none) {
    reserve_op *const self = (reserve_op *)op;
    (void)none;
    self->asked_ms = op->started_ms ? pat__monotonic_ms() : 0;
    send_step(self);
}

static void after_ticks(pat__op *op, const pat__replies *replies) {
    int64_t unused;
    if (!pat__reply_int(replies->at[0], &unused)) {
        pat__op_unexpected(op);
        return;
    }
    pat__op_unchanged(op); /* It has leased nothing. */
    ((reserve_op *)op)->has_ticked = true;
    try_to_reserve(op, NULL);
}

static void ask_again(pat__op *op, int64_t due_ms) {
    pat__op_unchanged(op);
    if (due_ms == TICK_FIRST) {
        pat__fire_ticks((pat__ticking_op *)op, after_ticks);
    } else if (due_ms == 0) { /* The call stopped at one of its limits, and jobs remain. */
        pat__op_progress(op);
        try_to_reserve(op, NULL);
    } else {
        op->step = try_to_reserve;
        pat__op_wait(op, pat__min(due_ms > 0 ? due_ms : INT64_MAX, PAT__QUEUE_LONGEST_WAIT_MS));
    }
}

/* Takes ownership of a reply that has count jobs. */
static void keep_step(reserve_op *self, redisReply **reply, size_t count) {
    for (size_t i = 0; i < count; i++)
        self->bytes +=
            pat__string_at(*reply, 2 * i + 1).len + pat__string_at(*reply, 2 * count + i).len;
    self->job_count += count;
    self->steps[self->step_count++] = *reply;
    *reply = NULL;
}

static void read_reserved(pat__op *op, const pat__replies *replies) {
    reserve_op *const self = (reserve_op *)op;
    size_t count;
    if (!pat__is_jobs_reply(replies->at[0], &count) || count > step_size(self)) {
        pat__op_unexpected(op);
        return;
    }
    const int64_t number = pat__jobs_reply_number(replies->at[0]);
    if (self->job_count + count == 0) {
        ask_again(op, number);
        return;
    }
    keep_step(self, &replies->at[0], count);
    const int64_t until_ms = pat__lease_end_ms(((const pat_queue *)op->handle)->lease_ms,
                                               pat__or_default(self->asked_ms, op->started_ms));
    const int64_t valid_ms = pat__max(0, until_ms - pat__monotonic_ms());
    /* Once the first leases have ended, a further step could take the same jobs again. */
    if (count == PAT__RESERVE_STEP && self->job_count < self->max &&
        self->bytes < MAX_REPLY_BYTES && valid_ms > 0) {
        send_step(self);
    } else if (pat__read_jobs(op, self->steps, self->step_count)) {
        ((pat_jobs *)op->out)->valid_ms = valid_ms;
        if (self->worker) {
            self->worker->valid_until_ms = until_ms;
            self->worker->first_is_suspect = number % 2 == 1;
            self->worker->tick_in_ms = number / 2;
        }
    }
}

static void free_steps(pat__op *op) {
    reserve_op *const self = (reserve_op *)op;
    while (self->step_count > 0)
        pat__reply_free(self->steps[--self->step_count]);
}

pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          pat__worker_reserve *worker) {
    static const pat__op_kind kind = {.name = "queue_reserve",
                                      .handle = "queue",
                                      .size = sizeof(reserve_op),
                                      .out_size = sizeof *out,
                                      .clear = pat__jobs_clear,
                                      .end = free_steps};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op) &&
        pat__check_range(op, "max", (int64_t)pat__min_size(max, INT64_MAX), 1, PAT_MAX_BATCH) &&
        pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS)) {
        ((reserve_op *)op)->max = max;
        ((reserve_op *)op)->worker = worker;
        op->max_wait_ms = wait_ms;
        if (wait_ms > 0) {
            op->channel = queue->channel;
            pat__op_queue_for(op, op->channel,
                              queue->rate_id ^ (worker && !worker->may_take_suspect),
                              try_to_reserve);
        }
        try_to_reserve(op, NULL);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out) {
    return pat__queue_reserve(queue, max, wait_ms, out, NULL);
}
