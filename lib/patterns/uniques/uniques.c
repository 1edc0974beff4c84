#include "patterns/uniques.h"

#include "patterns/uniques/range.h"

struct pat_uniques {
    pat__periodic periodic;
};

pat_uniques *pat_uniques_new(const pat_uniques_options *options, pat_error *err) {
    return PAT__GROWN_OPTIONS_GIVEN(options, err)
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

pat_op pat_uniques_count(const pat_uniques *uniques, pat_str subject, int periods,
                         int64_t *estimate) {
    static const pat__op_kind kind = {.name = "uniques_count",
                                      .handle = "uniques",
                                      .size = sizeof(pat__range_op),
                                      .out_size = sizeof *estimate,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, uniques, estimate);
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, periods, &moment))
        return pat__op_ready(op);
    const int64_t first = moment.chosen - periods + 1;
    if (periods <= (pat__has_template(&uniques->periodic) ? 1 : PAT__PERIODS_PER_STEP))
        pat__send_pfcount(op, subject, first, moment.chosen);
    else
        pat__range_begin((pat__range_op *)op, subject, first, moment.chosen);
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

static void begin_merge(pat__range_op *self, pat_str subject) {
    pat__op *const op = &self->op;
    const pat__calendar *const into = &self->into->calendar;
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
        pat__range_begin(self, subject, moment.chosen - periods + 1, moment.chosen);
}

static void release_target(pat__op *op) {
    pat__handle_release(((pat__range_op *)op)->into);
}

pat_op pat_uniques_merge(const pat_uniques *into, const pat_uniques *from, pat_str subject,
                         int64_t *estimate) {
    static const pat__op_kind kind = {.name = "uniques_merge",
                                      .handle = "from",
                                      .size = sizeof(pat__range_op),
                                      .out_size = sizeof *estimate,
                                      .end = release_target};
    pat__range_op *const self = pat__op_new(&kind, from, estimate);
    if (pat__op_ok(self) && pat__check_given(&self->op, "into", into) &&
        pat__check_subject(&self->op, "subject", subject)) {
        pat__handle_retain(into);
        self->into = &into->periodic;
        begin_merge(self, subject);
    }
    return pat__op_ready(self);
}
