#include "bench/cases/counters.h"
#include "bench/cost.h"

static void count(pat_counter_options options, size_t subjects, bench_cost_row row) {
    options.name = "bench";
    pat_counter *counter = BENCH_MAKE(pat_counter_new, &options);
    const counter_case counters = {counter, subjects};
    row.work = counter_adds(&counters);
    row.reset = bench_flush;
    bench_cost(row);
    pat_counter_free(counter);
}

static const pat_counter_options plain = {0};

BENCH_GROUP(counters) {
    count(plain, BENCH_SUBJECTS,
          (bench_cost_row){.name = "add",
                           .title = "Counter add, against INCRBY",
                           .floor_alone = 0.9,
                           .floor_loaded = 0.9});
    count(plain, BENCH_HOT_SUBJECTS,
          (bench_cost_row){
              .name = "add_hot", .title = "Counter add on four hot subjects", .floor_loaded = 5});
}

BENCH_CLUSTER_GROUP(counters_cluster) {
    count(plain, BENCH_SUBJECTS,
          (bench_cost_row){.name = "add",
                           .title = "Counter add on a cluster",
                           .floor_alone = 0.9,
                           .floor_loaded = 0.9});
}
