/* Rate-limit checks, each against the script that people write for its algorithm: INCR and EXPIRE,
 * GCRA, or a log in a sorted set. The limit must be high enough that nothing is denied. */
#ifndef BENCH_CASES_LIMITS_H
#define BENCH_CASES_LIMITS_H

#include "bench/bench.h"

typedef struct {
    pat_ratelimit *limiter; /* The caller frees it. */
    size_t subjects;
    pat_ratelimit_algorithm algorithm;
    pat_str sha, limit, window; /* The baseline's arguments. */
} limit_case;

/* Makes the limiter, with a name if options have none, and loads the baseline's script. */
limit_case limit_case_new(pat_ratelimit_options options, size_t subjects);

/* One check of cost 1. */
bench_case limit_checks(const limit_case *limit);

#endif
