/* Setting up an intersection or a union: its sets, and where its result goes. */
#include "patterns/membership/combine.h"

#include "core/token.h"

enum { DRAFT_ID_SIZE = 12 };

static int64_t read_frozen_clock(void *now_ms) {
    return *(const int64_t *)now_ms;
}

/* Families that share a clock get one reading of it. Otherwise, at midnight, "today" of one set and
 * "yesterday" of the next could be the same day. */
static pat__calendar frozen_calendar(pat__combine_op *self, pat__calendar calendar) {
    if (self->clock_was_read && calendar.clock.now_ms == self->clock.now_ms &&
        calendar.clock.arg == self->clock.arg)
        calendar.clock = (pat_clock){read_frozen_clock, &self->now_ms};
    return calendar;
}

/* Returns the set's key, which the operation keeps. moment->chosen becomes its period. */
static pat_str key_of(pat__combine_op *self, const pat_set *set, pat__period_time *moment) {
    pat__op *const op = &self->op;
    if (!pat__check_given(op, "a set's family", set->family) ||
        !pat__check_subject(op, "a set's subject", set->subject))
        return PAT__LIT("");
    const pat__periodic *const periodic = &set->family->periodic;
    const pat__calendar calendar = frozen_calendar(self, periodic->calendar);
    if (!pat__check_range(op, "periods_ago", set->periods_ago, 0,
                          calendar.period == PAT_ALL_TIME ? 0 : PAT_MAX_BATCH - 1) ||
        !pat__calendar_read_kept(op, &calendar, set->periods_ago + 1, moment))
        return PAT__LIT("");
    self->clock_was_read = true;
    self->clock = periodic->calendar.clock;
    self->now_ms = moment->now_ms;
    moment->chosen -= set->periods_ago;
    return pat__periodic_copy_key(op, periodic, moment->chosen, set->subject);
}

static pat_op combine(pat__combine_op *self, pat__combination how, const pat_set *sets,
                      size_t count) {
    if (!pat__op_ok(self))
        return pat__op_ready(self);
    pat__op *const op = &self->op;
    if (pat__check_range(op, "the number of sets", (int64_t)count, 1, PAT_MAX_SETS) &&
        pat__check_given(op, "sets", sets))
        self->sources = pat__op_alloc(op, count * sizeof *self->sources);
    self->combination = how;
    self->count = count;
    for (size_t i = 0; i < count && pat__op_ok(op); i++) {
        pat__period_time moment;
        self->sources[i].key = key_of(self, &sets[i], &moment);
        pat__send(op, PAT_READS, "SCARD");
        PAT__KEY(op, self->sources[i].key);
    }
    return pat__op_ready(op);
}

static pat__combine_op *begin_storing(const pat__op_kind *kind, pat_set into, int64_t ttl_ms,
                                      int64_t *size) {
    pat__combine_op *const self = pat__op_new(kind, into.family, size);
    unsigned char id[DRAFT_ID_SIZE];
    char text[PAT__BASE64_LENGTH(DRAFT_ID_SIZE)];
    if (!pat__op_ok(self))
        return self;
    pat__op *const op = &self->op;
    self->ttl_ms = ttl_ms;
    self->target = key_of(self, &into, &self->moment);
    if (pat__op_ok(op) && pat__check_range(op, "ttl_ms", ttl_ms, 0, PAT_MAX_DURATION_MS) &&
        pat__random(op, id, sizeof id))
        self->draft = pat__periodic_side_key(
            op, &into.family->periodic, self->moment.chosen, into.subject,
            pat__op_copy(op, PAT__PARTS(PAT__LIT("-draft."), pat__base64(text, id, sizeof id))));
    return self;
}

static void free_scan(pat__op *op) {
    pat__scan_free(&((pat__combine_op *)op)->scan);
}

#define COMBINE_KIND(op_name, handle_name)                                           \
    {                                                                                \
        .name = (op_name), .handle = (handle_name), .size = sizeof(pat__combine_op), \
        .out_size = sizeof(int64_t), .step = pat__combine_start, .end = free_scan    \
    }

pat_op pat_membership_count_intersection(const pat_set *sets, size_t count, int64_t *size) {
    static const pat__op_kind kind = COMBINE_KIND("membership_count_intersection", NULL);
    return combine(pat__op_new(&kind, NULL, size), PAT__INTERSECTION, sets, count);
}

pat_op pat_membership_count_union(const pat_set *sets, size_t count, int64_t *size) {
    static const pat__op_kind kind = COMBINE_KIND("membership_count_union", NULL);
    return combine(pat__op_new(&kind, NULL, size), PAT__UNION, sets, count);
}

pat_op pat_membership_store_intersection(pat_set into, const pat_set *sets, size_t count,
                                         int64_t ttl_ms, int64_t *size) {
    static const pat__op_kind kind = COMBINE_KIND("membership_store_intersection", "into.family");
    return combine(begin_storing(&kind, into, ttl_ms, size), PAT__INTERSECTION, sets, count);
}

pat_op pat_membership_store_union(pat_set into, const pat_set *sets, size_t count, int64_t ttl_ms,
                                  int64_t *size) {
    static const pat__op_kind kind = COMBINE_KIND("membership_store_union", "into.family");
    return combine(begin_storing(&kind, into, ttl_ms, size), PAT__UNION, sets, count);
}
