/* The other rate limit algorithms, each against the script that people write for it. */
#include "bench/cases/limits.h"

enum { SUBJECTS = 10000, LIMIT = 1000000, WINDOW_MS = 60000, IN_FLIGHT = 256 };

static void compare(pat_ratelimit_algorithm algorithm, bench_comparison comparison) {
    const limit_case limit = limit_case_new(
        (pat_ratelimit_options){.algorithm = algorithm, .limit = LIMIT, .window_ms = WINDOW_MS},
        SUBJECTS);
    const bench_case checks = limit_checks(&limit);
    comparison.baseline = bench_pipelined(IN_FLIGHT, checks.by_hand, &limit);
    comparison.contender = bench_on_loop(IN_FLIGHT, checks.library, &limit);
    bench_compare(comparison);
    pat_ratelimit_free(limit.limiter);
}

BENCH_GROUP(token_bucket) {
    compare(
        PAT_TOKEN_BUCKET,
        (bench_comparison){.name = "256 in flight, against a GCRA script", .floor = 2, .aim = 3});
}

BENCH_GROUP(sliding_window) {
    compare(PAT_SLIDING_WINDOW,
            (bench_comparison){.name = "256 in flight, against ZREMRANGEBYSCORE, ZCARD, ZADD",
                               .floor = 1.5});
}
