/* Counts that expire: a counter and a unique count by day. */
#include "bench/cases/counters.h"
#include "bench/cost.h"

enum { VISITORS = 1000000, PAGES = 8 };

static const char forty_days[] = "3456000";

static size_t append_add(const void *arg, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str key = bench_key(
        &buffer, "by-hand:20260101:", bench_subject(i, ((const counter_case *)arg)->subjects));
    BENCH_APPEND(context, pat_cstr("INCRBY"), key, pat_cstr("3"));
    BENCH_APPEND(context, pat_cstr("EXPIRE"), key, pat_cstr(forty_days), pat_cstr("NX"));
    return 2;
}

static size_t append_visit(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "by-hand:20260101:", bench_subject(i, PAGES));
    BENCH_APPEND(context, pat_cstr("PFADD"), key, bench_subject(i, VISITORS));
    BENCH_APPEND(context, pat_cstr("EXPIRE"), key, pat_cstr(forty_days), pat_cstr("NX"));
    return 2;
}

static pat_op build_visit(const void *uniques, uint64_t i, void *unused) {
    (void)unused;
    const pat_str visitor = bench_subject(i, VISITORS);
    return uniques_add(uniques, bench_subject(i, PAGES), &visitor, 1);
}

static void count_adds(int shards, const char *name, const char *title) {
    static const bench_commands adds_by_hand = {{{append_add, bench_is_integer}}};
    const pat_counter_options options = {.name = "bench", .period = PAT_DAILY, .shards = shards};
    pat_counter *counter = BENCH_MAKE(pat_counter_new, &options);
    const counter_case counters = {counter, BENCH_SUBJECTS};
    bench_cost((bench_cost_row){.name = name,
                                .title = title,
                                .work = {&adds_by_hand, counter_adds(&counters).library, &counters},
                                .reset = bench_flush});
    pat_counter_free(counter);
}

BENCH_GROUP(daily_counts) {
    static const bench_commands visits_by_hand = {{{append_visit, bench_is_integer}}};
    static const bench_ops visits = {0, {{.build = build_visit}}};
    pat_uniques *uniques =
        BENCH_MAKE(pat_uniques_new, &(pat_uniques_options){.name = "bench", .period = PAT_DAILY});
    count_adds(0, "add", "Daily counter add, against INCRBY and EXPIRE");
    bench_cost((bench_cost_row){.name = "unique",
                                .title = "Daily unique visitor, against PFADD and EXPIRE",
                                .work = {&visits_by_hand, &visits, uniques},
                                .reset = bench_flush});
    pat_uniques_free(uniques);
}

BENCH_CLUSTER_GROUP(daily_counts_cluster) {
    count_adds(0, "add", "Daily counter add on a cluster");
    count_adds(16, "add_shards", "Daily counter add on a cluster, with 16 shards");
}
