/* Reading counters. Each has a GET of its own: MGET cannot cross slots, must wait while its slot
 * migrates, and reports a key of another type as missing. */
#include "patterns/counter/handle.h"

typedef struct {
    pat__array_op points;
    int64_t first_period;
} series_op;

static void send_get(pat__op *op, int64_t period, pat_str subject) {
    pat__send(op, PAT_READS, "GET");
    pat__counter_key(op, PAT__COUNTER_KEY, period, subject);
}

static void require_existence(pat__op *op, bool exists) {
    if (!exists && ((const pat_counter *)op->handle)->must_exist)
        pat__counter_fail_missing(op, NULL);
}

static void read_one(pat__op *op, const pat__replies *replies) {
    require_existence(op, pat__counter_read(op, replies->at[0], op->out));
}

pat_op pat_counter_get(const pat_counter *counter, pat_str subject, int64_t *value) {
    static const pat__op_kind kind = {
        .name = "counter_get", .handle = "counter", .out_size = sizeof *value, .step = read_one};
    pat__op *const op = pat__op_new(&kind, counter, value);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        send_get(op, moment.chosen, subject);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}

static void read_many(pat__op *op, const pat__replies *replies) {
    const pat_counter *const counter = op->handle;
    int64_t *const values = ((pat__array_op *)op)->array, unwanted;
    for (size_t i = 0; i < replies->count; i++)
        if (!pat__counter_read(op, replies->at[i], values ? &values[i] : &unwanted) &&
            counter->must_exist)
            pat__op_fail(op, PAT_EDATA, "subjects[%zu] has no counter, and must_exist is set", i);
}

pat_op pat_counter_get_many(const pat_counter *counter, const pat_str *subjects, size_t count,
                            int64_t *values) {
    static const pat__op_kind kind = {.name = "counter_get_many",
                                      .handle = "counter",
                                      .size = sizeof(pat__array_op),
                                      .step = read_many,
                                      .end = pat__array_end};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    pat__period_time moment;
    if (pat__periodic_begin(op, PAT__LIT(""), 1, &moment) &&
        pat__check_strings(op, "subjects", subjects, count, PAT_MAX_SUBJECT))
        for (size_t i = 0; i < count; i++)
            send_get(op, moment.chosen, subjects[i]);
    return pat__array_ready(op, values, count, sizeof *values);
}

static void read_series(pat__op *op, const pat__replies *replies) {
    const series_op *const self = (series_op *)op;
    const pat__calendar *const calendar = &((const pat__periodic *)op->handle)->calendar;
    pat_counter_point *const points = self->points.array;
    bool exists = false;
    for (size_t i = 0; i < replies->count; i++) {
        pat_counter_point point = {0};
        exists |= pat__counter_read(op, replies->at[i], &point.value);
        if (calendar->period != PAT_ALL_TIME)
            point.start_ms = pat__period_start_ms(calendar, self->first_period + (int64_t)i);
        if (points)
            points[i] = point;
    }
    require_existence(op, exists);
}

pat_op pat_counter_series(const pat_counter *counter, pat_str subject, int periods,
                          pat_counter_point *points) {
    static const pat__op_kind kind = {.name = "counter_series",
                                      .handle = "counter",
                                      .size = sizeof(series_op),
                                      .step = read_series,
                                      .end = pat__array_end};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, periods, &moment)) {
        ((series_op *)op)->first_period = moment.chosen - periods + 1;
        for (int ago = periods - 1; ago >= 0; ago--)
            send_get(op, moment.chosen - ago, subject);
    }
    return pat__array_ready(op, points, (size_t)periods, sizeof *points);
}
