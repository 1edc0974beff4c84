#include "rig.h"

#include <time.h>

fake_clock clock_now;
pat_ratelimit *limiter;

static pat_ratelimit *made_so_far[256];
static size_t made_count;

pat_ratelimit_options on_server_time(int algorithm, int64_t limit, int64_t window_ms) {
    return (pat_ratelimit_options){.name = "api",
                                   .algorithm = (pat_ratelimit_algorithm)algorithm,
                                   .limit = limit,
                                   .window_ms = window_ms};
}

pat_ratelimit_options per_minute(int algorithm, int64_t limit) {
    pat_ratelimit_options options = on_server_time(algorithm, limit, MINUTE_MS);
    options.clock = (pat_clock){fake_clock_read, &clock_now};
    return options;
}

pat_ratelimit_options per_period(pat_period period, int64_t limit, int64_t anchor_ms) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, limit);
    options.window_ms = 0;
    options.period = period;
    options.anchor_ms = anchor_ms;
    return options;
}

int64_t utc(int year, int month, int day, int hour) {
    struct tm fields = {
        .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day, .tm_hour = hour};
    return (int64_t)timegm(&fields) * 1000;
}

void live_in_berlin(void) {
    EXPECT_INT(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1), 0);
    tzset();
}

pat_ratelimit *use(pat_ratelimit_options options) {
    EXPECT(made_count < COUNT_OF(made_so_far));
    limiter = made_so_far[made_count++] = MUST_MAKE(pat_ratelimit_new, &options);
    return limiter;
}

pat_verdict check_for(pat_str subject, int64_t cost) {
    pat_verdict verdict;
    RUN_OK(db, ratelimit_check(limiter, subject, cost, &verdict));
    return verdict;
}

pat_verdict check(int64_t cost) {
    return check_for(ANN, cost);
}

int64_t remaining(void) {
    return check(0).remaining;
}

void refund(pat_verdict spent, int64_t cost) {
    RUN_OK(db, ratelimit_refund(limiter, ANN, &spent, cost));
}

pat_verdict peek(int64_t cost) {
    pat_verdict verdict;
    RUN_OK(db, pat_ratelimit_peek(limiter, ANN, cost, &verdict));
    return verdict;
}

pat_verdict settle(pat_verdict spent, int64_t actual) {
    RUN_OK(db, pat_ratelimit_settle(limiter, ANN, &spent, actual, &spent));
    return spent;
}

int64_t flood(size_t count) {
    pat_op *const ops = allocate(count * sizeof *ops);
    pat_verdict *const verdicts = allocate(count * sizeof *verdicts);
    for (size_t i = 0; i < count; i++)
        ops[i] = ratelimit_check(limiter, ANN, 1, &verdicts[i]);
    RUN_ALL_OK(db, ops, count);
    int64_t allowed = 0;
    for (size_t i = 0; i < count; i++)
        allowed += verdicts[i].allowed;
    free(verdicts);
    free(ops);
    return allowed;
}

void rig_setup(void) {
    clock_now.now_ms = NEW_YEAR_MS;
}

void rig_teardown(void) {
    while (made_count > 0)
        pat_ratelimit_free(made_so_far[--made_count]);
}
