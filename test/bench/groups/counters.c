/* Counters against bare INCRBY, and what they cost in memory. */
#include "bench/bench.h"

enum { SUBJECTS = 10000, IN_FLIGHT = 256, DELTA = 3 };

static size_t append_incrby(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    bench_key_buffer buffer;
    const pat_str argv[] = {pat_cstr("INCRBY"),
                            bench_key(&buffer, "by-hand:", bench_subject(i, SUBJECTS)),
                            pat_cstr("3")};
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool is_a_sum(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER && reply->integer >= DELTA;
}

static pat_op build_add(const void *counter, uint64_t i, void *value) {
    return counter_add(counter, bench_subject(i, SUBJECTS), DELTA, value);
}

static bool has_grown(const void *counter, uint64_t i, void *value) {
    (void)counter, (void)i;
    return *(const int64_t *)value >= DELTA;
}

static pat_op build_add_once(const void *counter, uint64_t i, void *receipt) {
    const pat_str id = {(const char *)&i, sizeof i};
    return counter_add_once(counter, bench_subject(0, 1), DELTA, id, receipt);
}

static const bench_commands by_hand = {{{append_incrby, is_a_sum}}};
static const bench_ops adds = {sizeof(int64_t), {{build_add, has_grown}}};
static const bench_ops adds_once = {sizeof(pat_counter_receipt), {{build_add_once, NULL}}};

static pat_counter *make(pat_counter_options options) {
    return BENCH_MAKE(pat_counter_new, &options);
}

static void compare(const char *name, pat_counter_options options, double floor) {
    pat_counter *counter = make(options);
    bench_compare((bench_comparison){.name = name,
                                     .baseline = bench_pipelined(IN_FLIGHT, &by_hand, NULL),
                                     .contender = bench_on_loop(IN_FLIGHT, &adds, counter),
                                     .floor = floor});
    pat_counter_free(counter);
}

static void weigh(const char *name, const bench_ops *work) {
    pat_counter *counter = make((pat_counter_options){.name = "bench", .period = PAT_DAILY});
    server_do(bench_server(), "FLUSHALL SYNC");
    bench_figure(name, bench_bytes_per_item(bench_on_loop(IN_FLIGHT, work, counter), SUBJECTS),
                 "bytes", 0);
    pat_counter_free(counter);
}

BENCH_GROUP(counters) {
    compare("256 in flight, against INCRBY", (pat_counter_options){.name = "ever"}, 0.6);
    compare("the same by day, with an expiry",
            (pat_counter_options){.name = "daily", .period = PAT_DAILY}, 0);
    compare("the same with bounds",
            (pat_counter_options){.name = "bounded", .bounds = {.has_max = true, .max = 1 << 30}},
            0);
    weigh("a daily counter", &adds);
    weigh("an idempotency key", &adds_once);
}
