/* rig - a limiter on a fake clock, for tests that differ only in its options. */
#ifndef RATELIMIT_RIG_H
#define RATELIMIT_RIG_H

#include "support/test.h"

/* As an option of TEST, makes row each algorithm in turn. */
enum { ALGORITHMS = 4 };
#define EACH_ALGORITHM .rows = ALGORITHMS

#define ANN S("ann")
#define BOB S("bob")

/* Starts each test at NEW_YEAR_MS. */
extern fake_clock clock_now;

/* The latest that use() made. */
extern pat_ratelimit *limiter;

/* A limit named "api", on clock_now. */
pat_ratelimit_options per_minute(int algorithm, int64_t limit);

/* The same on the server's clock. */
pat_ratelimit_options on_server_time(int algorithm, int64_t limit, int64_t window_ms);

/* A calendar window on clock_now. */
pat_ratelimit_options per_period(pat_period period, int64_t limit, int64_t anchor_ms);

/* The Unix time in ms of an hour in UTC. */
int64_t utc(int year, int month, int day, int hour);

/* Makes the process's zone that of Berlin. */
void live_in_berlin(void);

/* A window that does not end during a test. */
#define AGES_MS (36500 * DAY_MS)

/* Makes a limiter, which lasts until the test ends, and makes it the current one. */
pat_ratelimit *use(pat_ratelimit_options options);

/* Checks with the current limiter, which must not fail. */
pat_verdict check_for(pat_str subject, int64_t cost);
pat_verdict check(int64_t cost);

/* What ANN has left. */
int64_t remaining(void);

void refund(pat_verdict spent, int64_t cost);

pat_verdict peek(int64_t cost);
pat_verdict settle(pat_verdict spent, int64_t actual);

/* Sends count checks of cost 1 for ANN as one pipeline, and returns how many were allowed. */
int64_t flood(size_t count);

void rig_setup(void);
void rig_teardown(void);

#endif
