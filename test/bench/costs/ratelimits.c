/* Rate limits. The window is an hour, so that nothing expires while a slow server is counted. */
#include "bench/cases/limits.h"
#include "bench/cost.h"

enum { HOUR_MS = 3600000, LIMIT = 100, HOT_LIMIT = 10000 };

static void count(pat_ratelimit_options options, size_t subjects, bench_cost_row row) {
    options.limit = subjects == BENCH_HOT_SUBJECTS ? HOT_LIMIT : LIMIT;
    options.window_ms = options.period ? 0 : HOUR_MS;
    const limit_case limit = limit_case_new(options, subjects);
    row.work = limit_checks(&limit);
    row.reset = bench_flush;
    bench_cost(row);
    pat_ratelimit_free(limit.limiter);
}

static const pat_ratelimit_options fixed = {.algorithm = PAT_FIXED_WINDOW},
                                   bucket = {.algorithm = PAT_TOKEN_BUCKET},
                                   sliding = {.algorithm = PAT_SLIDING_WINDOW};

BENCH_GROUP(ratelimits) {
    count(fixed, BENCH_SUBJECTS,
          (bench_cost_row){.name = "fixed",
                           .title = "Fixed window, against the INCR and EXPIRE script",
                           .floor_alone = 0.7,
                           .floor_loaded = 2.5});
    /* It may cost 1.2 times as much as a plain window, so its floors are those divided by 1.2. */
    count((pat_ratelimit_options){.algorithm = PAT_FIXED_WINDOW,
                                  .period = PAT_MONTHLY,
                                  .anchor_ms = INT64_C(1706605200000)},
          BENCH_SUBJECTS,
          (bench_cost_row){.name = "calendar",
                           .title = "Billing month, against the INCR and EXPIRE script",
                           .floor_alone = 0.59,
                           .floor_loaded = 2.1});
    count(bucket, BENCH_SUBJECTS,
          (bench_cost_row){.name = "bucket",
                           .title = "Token bucket, against a GCRA script",
                           .floor_alone = 0.95,
                           .floor_loaded = 2.2});
    count(sliding, BENCH_SUBJECTS,
          (bench_cost_row){.name = "sliding",
                           .title = "Sliding window, against the sorted-set script",
                           .floor_alone = 0.8,
                           .floor_loaded = 1.5});
    count(fixed, BENCH_HOT_SUBJECTS,
          (bench_cost_row){.name = "fixed_hot",
                           .title = "Fixed window on four hot subjects",
                           .floor_loaded = 10});
    count(bucket, BENCH_HOT_SUBJECTS,
          (bench_cost_row){.name = "bucket_hot",
                           .title = "Token bucket on four hot subjects",
                           .floor_loaded = 10});
    count(sliding, BENCH_HOT_SUBJECTS,
          (bench_cost_row){.name = "sliding_hot",
                           .title = "Sliding window on four hot subjects",
                           .floor_loaded = 10});
}

/* Without shards, subjects seldom share a slot, so the floors are those of a lone call. */
BENCH_CLUSTER_GROUP(ratelimits_cluster) {
    count(fixed, BENCH_SUBJECTS,
          (bench_cost_row){.name = "fixed",
                           .title = "Fixed window on a cluster",
                           .floor_alone = 0.7,
                           .floor_loaded = 0.7});
    count(bucket, BENCH_SUBJECTS,
          (bench_cost_row){.name = "bucket",
                           .title = "Token bucket on a cluster",
                           .floor_alone = 0.95,
                           .floor_loaded = 0.95});
    count(sliding, BENCH_SUBJECTS,
          (bench_cost_row){.name = "sliding",
                           .title = "Sliding window on a cluster",
                           .floor_alone = 0.8,
                           .floor_loaded = 0.8});
    count((pat_ratelimit_options){.algorithm = PAT_FIXED_WINDOW, .shards = 16}, BENCH_SUBJECTS,
          (bench_cost_row){.name = "fixed_shards",
                           .title = "Fixed window on a cluster, with 16 shards",
                           .floor_loaded = 1.6});
    count((pat_ratelimit_options){.algorithm = PAT_TOKEN_BUCKET, .shards = 16}, BENCH_SUBJECTS,
          (bench_cost_row){.name = "bucket_shards",
                           .title = "Token bucket on a cluster, with 16 shards",
                           .floor_loaded = 1.5});
}
