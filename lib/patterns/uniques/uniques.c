#include "patterns/uniques.h"

#include "core/periodic.h"
#include "patterns/uniques/merge_step.lua.h"
#include "patterns/uniques/store.lua.h"

/* Merging this many full HyperLogLogs takes the server a few milliseconds. */
enum { PERIODS_PER_STEP = 48 };

struct pat_uniques {
    pat__periodic periodic;
};

/* An operation that merges a range of the handle's periods, in steps. */
typedef struct {
    pat__op op;
    pat_str subject;
    int64_t next, last;
    const pat_uniques *into; /* Retained. NULL if the range is only counted. */
    pat__period_time into_moment;
} range_op;

pat_uniques *pat_uniques_new(const pat_uniques_options *options, pat_error *err) {
    return PAT__OPTIONS_GIVEN(options, err)
               ? PAT__PERIODIC_NEW(sizeof(pat_uniques), 0, options, "uniques", err)
               : NULL;
}

void pat_uniques_free(pat_uniques *uniques) {
    pat__handle_release(uniques);
}

static void read_added(pat__op *op, const pat__replies *replies) {
    if (replies->count > 0)
        pat__step_count(op, replies);
}

pat_op pat_uniques_add(const pat_uniques *uniques, pat_str subject, const pat_str *members,
                       size_t count) {
    static const pat__op_kind kind = {
        .name = "uniques_add", .handle = "uniques", .step = read_added};
    pat__op *const op = pat__op_new(&kind, uniques, NULL);
    pat__periodic_add(op, "PFADD", subject, members, count);
    return pat__op_ready(op);
}

pat_op pat_uniques_delete(const pat_uniques *uniques, pat_str subject, bool *existed) {
    static const pat__op_kind kind = {.name = "uniques_delete",
                                      .handle = "uniques",
                                      .out_size = sizeof *existed,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, uniques, existed);
    pat__periodic_delete(op, subject);
    return pat__op_ready(op);
}

static void add_next_keys(range_op *self) {
    for (int i = 0; i < PERIODS_PER_STEP && self->next <= self->last; i++)
        pat__periodic_key(&self->op, self->op.handle, self->next++, self->subject);
}

static pat__step_fn read_partial;

static void send_step(range_op *self, pat_str partial) {
    pat__op *const op = &self->op;
    const pat__periodic *const from = op->handle;
    const bool stores = self->into && self->last - self->next < PERIODS_PER_STEP;
    pat__call(op, stores ? &store_lua : &merge_step_lua);
    PAT__KEY(op, from->handle.prefix, PAT__LIT("-scratch"), PAT__SUBJECT_TAG(self->subject));
    add_next_keys(self);
    if (stores)
        pat__periodic_key(op, &self->into->periodic, self->into_moment.chosen, self->subject);
    PAT__ARG(op, partial);
    if (stores)
        pat__arg_int(op, pat__periodic_expiry(&self->into->periodic, &self->into_moment));
    op->step = stores ? pat__step_count : read_partial;
}

static void read_partial(pat__op *op, const pat__replies *replies) {
    range_op *const self = (range_op *)op;
    pat_str partial;
    if (!pat__reply_unpack(replies->at[0], "ns", op->out, &partial)) {
        pat__op_unexpected(op);
    } else if (self->next <= self->last) {
        send_step(self, partial);
        pat__op_progress(op);
    }
}

static void begin_range(range_op *self, pat_str subject, int64_t first, int64_t last) {
    self->subject = pat__op_copy(&self->op, &subject, 1);
    self->next = first;
    self->last = last;
    send_step(self, PAT__LIT(""));
}

pat_op pat_uniques_count(const pat_uniques *uniques, pat_str subject, int periods,
                         int64_t *estimate) {
    static const pat__op_kind kind = {.name = "uniques_count",
                                      .handle = "uniques",
                                      .size = sizeof(range_op),
                                      .out_size = sizeof *estimate,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, uniques, estimate);
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, periods, &moment))
        return pat__op_ready(op);
    if (periods > PERIODS_PER_STEP) {
        begin_range((range_op *)op, subject, moment.chosen - periods + 1, moment.chosen);
    } else {
        pat__send(op, PAT_READS, "PFCOUNT");
        for (int ago = 0; ago < periods; ago++)
            pat__periodic_key(op, &uniques->periodic, moment.chosen - ago, subject);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}

static bool check_nesting(pat__op *op, const pat__calendar *into, const pat__calendar *from) {
    if (from->period == PAT_ALL_TIME || from->period > into->period ||
        (from->period == PAT_WEEKLY && into->period == PAT_MONTHLY))
        return pat__op_fail(op, PAT_EINVAL,
                            "from's periods do not fit in into's: merge hours or days into longer "
                            "periods");
    return (from->zone.local == into->zone.local &&
            from->zone.offset_minutes == into->zone.offset_minutes) ||
           pat__op_fail(op, PAT_EINVAL, "from and into have different zones");
}

static void begin_merge(range_op *self, pat_str subject) {
    pat__op *const op = &self->op;
    const pat__calendar *const into = &self->into->periodic.calendar;
    pat__calendar from = ((const pat__periodic *)op->handle)->calendar;
    pat__period_time moment;
    if (!pat__calendar_read_kept(op, into, 1, &self->into_moment))
        return;
    int64_t periods = 1;
    if (into->period != PAT_ALL_TIME) {
        if (!check_nesting(op, into, &from))
            return;
        const int64_t period = self->into_moment.chosen;
        from.pinned_ms = pat__period_start_ms(into, period + 1) - 1;
        periods = pat__period_at(&from, from.pinned_ms) -
                  pat__period_at(&from, pat__period_start_ms(into, period)) + 1;
    }
    if (pat__calendar_read_kept(op, &from, periods, &moment))
        begin_range(self, subject, moment.chosen - periods + 1, moment.chosen);
}

static void release_target(pat__op *op) {
    pat__handle_release(((range_op *)op)->into);
}

pat_op pat_uniques_merge(const pat_uniques *into, const pat_uniques *from, pat_str subject,
                         int64_t *estimate) {
    static const pat__op_kind kind = {.name = "uniques_merge",
                                      .handle = "from",
                                      .size = sizeof(range_op),
                                      .out_size = sizeof *estimate,
                                      .end = release_target};
    range_op *const self = pat__op_new(&kind, from, estimate);
    if (pat__op_ok(self) && pat__check_given(&self->op, "into", into) &&
        pat__check_subject(&self->op, "subject", subject)) {
        pat__handle_retain(into);
        self->into = into;
        begin_merge(self, subject);
    }
    return pat__op_ready(self);
}
