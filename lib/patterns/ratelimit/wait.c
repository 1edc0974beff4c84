/* A check that sleeps for as long as each denial says. */
#include "patterns/ratelimit/check.h"

typedef struct {
    pat__check_op check;
    pat_charge charge;
    pat__subject_id line; /* Waiters with equal ids and rules queue together. */
} wait_op;

static pat__step_fn read_attempt;

static void attempt(pat__op *op, const pat__replies *replies) {
    (void)replies;
    wait_op *const self = (wait_op *)op;
    op->step = read_attempt;
    if (pat__check_begin(&self->check, &self->charge))
        pat__check_ask(&self->check, &self->charge);
}

static void read_attempt(pat__op *op, const pat__replies *replies) {
    const wait_op *const self = (wait_op *)op;
    const pat_verdict *const verdict = op->out;
    pat__check_read(op, replies);
    if (!pat__op_ok(op) || verdict->allowed)
        return;
    pat__op_unchanged(op);
    if (!verdict->never && !pat__is_hopeless(&self->check.only) &&
        verdict->retry_after_ms <= pat__op_wait_left_ms(op) &&
        pat__op_wait(op, verdict->retry_after_ms))
        op->step = attempt;
}

static void join_line(wait_op *self) {
    pat__op *const op = &self->check.base.op;
    self->line = pat__subject_id_of(self->charge.limiter, self->charge.subject);
    pat__op_queue_for(op, (pat_str){(const char *)&self->line, sizeof self->line},
                      pat__limiter_rule(self->charge.limiter), attempt);
    op->queue_key.amount = self->charge.cost;
    op->queue_key.pause_is_needed = true;
}

pat_op pat_ratelimit_wait(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                          int64_t wait_ms, pat_verdict *out) {
    static const pat__op_kind kind = {.name = "ratelimit_wait",
                                      .handle = "limiter",
                                      .size = sizeof(wait_op),
                                      .out_size = sizeof *out,
                                      .end = pat__check_end};
    wait_op *const self = pat__op_new(&kind, limiter, out);
    pat__op *const op = (pat__op *)self;
    if (pat__op_ok(op) && pat__check_subject(op, "subject", subject) &&
        pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS)) {
        self->check.purpose = PAT__WAIT;
        self->charge = (pat_charge){limiter, pat__op_copy(op, &subject, 1), cost};
        op->max_wait_ms = wait_ms;
        attempt(op, NULL);
        if (wait_ms > 0 && self->check.spends)
            join_line(self);
    }
    return pat__op_ready(op);
}
