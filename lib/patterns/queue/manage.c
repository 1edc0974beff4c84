/* What an operator does: cancelling, and dealing with dead jobs. */
#include "patterns/queue/internal.h"

#include "patterns/queue/cancel.lua.h"
#include "patterns/queue/drain_dead.lua.h"
#include "patterns/queue/list_dead.lua.h"
#include "patterns/queue/retry.lua.h"

enum { JOBS_PER_STEP = 200 };

typedef struct {
    pat__op op;
    const char *action;
    int64_t left; /* Jobs that could not be retried. */
} drain_op;

static pat_op call_with_id(pat__op *op, const pat__script *script, pat_str id) {
    if (pat__op_ok(op) && pat__check_job_id(op, id)) {
        pat__queue_call(op, op->handle, script, PAT__RESULT_KEYS);
        PAT__ARG(op, id);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_cancel(const pat_queue *queue, pat_str id, bool *found) {
    static const pat__op_kind kind = {.name = "queue_cancel",
                                      .handle = "queue",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    return call_with_id(pat__op_new(&kind, queue, found), &cancel_lua, id);
}

pat_op pat_queue_retry(const pat_queue *queue, pat_str id, bool *found) {
    static const pat__op_kind kind = {.name = "queue_retry",
                                      .handle = "queue",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    return call_with_id(pat__op_new(&kind, queue, found), &retry_lua, id);
}

static void read_dead(pat__op *op, const pat__replies *replies) {
    pat_jobs *const jobs = op->out;
    if (!pat__read_jobs(op, replies->at, 1))
        return;
    jobs->total = pat__jobs_reply_number(replies->at[0]);
    if (jobs->total < (int64_t)jobs->count)
        pat__op_unexpected(op);
}

pat_op pat_queue_list_dead(const pat_queue *queue, int64_t offset, size_t count, pat_jobs *out) {
    static const pat__op_kind kind = {.name = "queue_list_dead",
                                      .handle = "queue",
                                      .out_size = sizeof *out,
                                      .step = read_dead,
                                      .clear = pat__jobs_clear};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op) && pat__check_range(op, "offset", offset, 0, INT64_MAX) &&
        pat__check_array(op, "the page", op, count)) {
        pat__queue_call(op, op->handle, &list_dead_lua, PAT__JOB_KEYS);
        pat__arg_int(op, offset);
        pat__arg_int(op, (int64_t)count);
    }
    return pat__op_ready(op);
}

static void send_drain(drain_op *self, int64_t cutoff) {
    pat__queue_call(&self->op, self->op.handle, &drain_dead_lua, PAT__JOB_KEYS);
    pat__arg_text(&self->op, self->action);
    pat__arg_int(&self->op, JOBS_PER_STEP);
    pat__arg_int(&self->op, cutoff);
    pat__arg_int(&self->op, self->left);
}

static void read_drained(pat__op *op, const pat__replies *replies) {
    drain_op *const self = (drain_op *)op;
    int64_t drained, left, cutoff;
    if (!pat__reply_unpack(replies->at[0], "nnn", &drained, &left, &cutoff) ||
        drained + left > JOBS_PER_STEP) {
        pat__op_unexpected(op);
        return;
    }
    *(int64_t *)op->out += drained;
    self->left += left;
    if (drained + left == JOBS_PER_STEP) {
        pat__op_progress(op);
        send_drain(self, cutoff);
    }
}

static pat_op drain(drain_op *self, const char *action) {
    if (pat__op_ok(self)) {
        self->action = action;
        send_drain(self, 0);
    }
    return pat__op_ready(self);
}

#define DRAIN_KIND(operation)                                             \
    {                                                                     \
        .name = (operation), .handle = "queue", .size = sizeof(drain_op), \
        .out_size = sizeof(int64_t), .step = read_drained                 \
    }

pat_op pat_queue_retry_dead(const pat_queue *queue, int64_t *count) {
    static const pat__op_kind kind = DRAIN_KIND("queue_retry_dead");
    return drain(pat__op_new(&kind, queue, count), "retry");
}

pat_op pat_queue_purge_dead(const pat_queue *queue, int64_t *count) {
    static const pat__op_kind kind = DRAIN_KIND("queue_purge_dead");
    return drain(pat__op_new(&kind, queue, count), "purge");
}
