/* Making a queue's keys agree again. repair.lua does the work, a page at a time. */
#include "patterns/queue/internal.h"

#include "patterns/queue/repair.lua.h"

typedef struct {
    pat__op op;
    int64_t pass;
    pat_repair_report totals;
} repair_op;

static void send_step(repair_op *self, pat_str cursor) {
    const pat_queue *const queue = self->op.handle;
    pat__queue_call(&self->op, queue, &repair_lua, PAT__RESULT_KEYS);
    pat__queue_arg_settings(&self->op, queue);
    pat__arg_int(&self->op, self->pass);
    PAT__ARG(&self->op, cursor);
}

static void read_step(pat__op *op, const pat__replies *replies) {
    repair_op *const self = (repair_op *)op;
    int64_t pass;
    pat_str cursor;
    pat_repair_report step;
    if (!pat__reply_unpack(replies->at[0], "nsnnnn", &pass, &cursor, &step.recovered,
                           &step.lost_payloads, &step.lost_results, &step.lost_schedules) ||
        pass < 0 || pass > self->pass + 1) {
        pat__op_unexpected(op);
        return;
    }
    self->totals.recovered += step.recovered;
    self->totals.lost_payloads += step.lost_payloads;
    self->totals.lost_results += step.lost_results;
    self->totals.lost_schedules += step.lost_schedules;
    self->pass = pass;
    if (pass > 0) {
        pat__op_progress(op);
        send_step(self, cursor);
    } else if (op->kind->out_size == sizeof self->totals) {
        *(pat_repair_report *)op->out = self->totals;
    } else {
        *(int64_t *)op->out = self->totals.recovered;
    }
}

static pat_op repair(repair_op *self) {
    if (pat__op_ok(self)) {
        self->pass = 1;
        send_step(self, PAT__LIT("0"));
    }
    return pat__op_ready(self);
}

#define REPAIR_KIND(operation, result)                                     \
    {                                                                      \
        .name = (operation), .handle = "queue", .size = sizeof(repair_op), \
        .out_size = sizeof(result), .step = read_step                      \
    }

pat_op pat_queue_repair(const pat_queue *queue, int64_t *recovered) {
    static const pat__op_kind kind = REPAIR_KIND("queue_repair", int64_t);
    return repair(pat__op_new(&kind, queue, recovered));
}

pat_op pat_queue_repair_report(const pat_queue *queue, pat_repair_report *out) {
    static const pat__op_kind kind = REPAIR_KIND("queue_repair_report", pat_repair_report);
    return repair(pat__op_new(&kind, queue, out));
}
