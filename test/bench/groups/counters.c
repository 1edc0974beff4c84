/* Counters against bare INCRBY, and what they cost in memory. */
#include "bench/cases/counters.h"

enum { SUBJECTS = 10000, IN_FLIGHT = 256 };

static pat_op build_add_once(const void *arg, uint64_t i, void *receipt) {
    const pat_str id = {(const char *)&i, sizeof i};
    return counter_add_once(((const counter_case *)arg)->counter, bench_subject(0, 1),
                            COUNTER_DELTA, id, receipt);
}

static const bench_ops adds_once = {sizeof(pat_counter_receipt), {{.build = build_add_once}}};

static void compare(const char *name, pat_counter_options options, double floor) {
    pat_counter *counter = BENCH_MAKE(pat_counter_new, &options);
    const counter_case counters = {counter, SUBJECTS};
    const bench_case adds = counter_adds(&counters);
    bench_compare((bench_comparison){.name = name,
                                     .baseline = bench_pipelined(IN_FLIGHT, adds.by_hand, adds.arg),
                                     .contender = bench_on_loop(IN_FLIGHT, adds.library, adds.arg),
                                     .floor = floor});
    pat_counter_free(counter);
}

static void report_memory(const char *name, const bench_ops *work, const counter_case *counters) {
    bench_flush();
    bench_figure(name, bench_bytes_per_item(bench_on_loop(IN_FLIGHT, work, counters), SUBJECTS),
                 "bytes", 0);
}

BENCH_GROUP(counters) {
    compare("256 in flight, against INCRBY", (pat_counter_options){.name = "ever"}, 0.6);
    compare("the same by day, with an expiry",
            (pat_counter_options){.name = "daily", .period = PAT_DAILY}, 0);
    compare("the same with bounds",
            (pat_counter_options){.name = "bounded", .bounds = {.has_max = true, .max = 1 << 30}},
            0);

    pat_counter *daily =
        BENCH_MAKE(pat_counter_new, &(pat_counter_options){.name = "bench", .period = PAT_DAILY});
    const counter_case counters = {daily, SUBJECTS};
    report_memory("a daily counter", counter_adds(&counters).library, &counters);
    report_memory("an idempotency key", &adds_once, &counters);
    pat_counter_free(daily);
}
