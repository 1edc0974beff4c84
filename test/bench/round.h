/* A round: one side, measured once. A driver connects, calls bench_round_start(), performs
 * operations for as long as bench_begin() grants them, calls bench_round_stop() and disconnects.
 * All drivers count and time through these functions, so every side pays the same for them. */
#ifndef BENCH_ROUND_H
#define BENCH_ROUND_H

#include "bench.h"
#include "support/thread_group.h"

/* One operation in progress. */
typedef struct {
    uint64_t i;
    uint64_t began_ns; /* 0 unless its latency is sampled. */
} bench_task;

void bench_round_start(bench_round *round);
void bench_round_stop(bench_round *round);

/* Starts the round, calls body and stops it. body performs operations for as long as it is granted
 * them. If the round has a warm-up, body is first called for that. */
void bench_round_perform(bench_round *round, void (*body)(void *arg), void *arg);

/* Makes this forked process one of several that share the round, which its parent starts and stops.
 * Here bench_round_start() then only calls await_start, and bench_round_stop() does nothing. */
void bench_round_join(void (*await_start)(void));

/* For a driver that measures by other means. */
void bench_round_set(bench_round *round, bench_result result);

/* Grants the next operation, or returns false when the round is over. Safe across threads. */
bool bench_begin(bench_round *round, bench_task *task);

/* Every granted operation must end before the round stops. Safe across threads. */
void bench_end(bench_round *round, const bench_task *task);

/* Runs body on count threads, and starts and stops the round around them. Creating and ending the
 * threads is not measured. */
void bench_round_on_threads(bench_round *round, size_t count, thread_fn *body, void *arg);

/* Drives side for duration_ms, numbering operations from *next, which it advances. */
bench_result bench_round_run(const bench_side *side, uint64_t duration_ms, uint64_t *next);

/* Performs warm_up operations and then count more on the same connection, and calls mark just
 * before and just after the latter. Nothing else reaches the server between the marks. The side's
 * driver must use bench_round_perform(). */
void bench_round_between_marks(const bench_side *side, size_t warm_up, size_t count,
                               void (*mark)(void));

/* Sorts values and returns the one that the given fraction of them lie below. */
double bench_quantile(double *values, size_t count, double fraction);

#endif
