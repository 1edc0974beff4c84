#include "counters.h"

static size_t append_incrby(const void *arg, uint64_t i, redisContext *context) {
    const counter_case *self = arg;
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "by-hand:", bench_subject(i, self->subjects));
    BENCH_APPEND(context, pat_cstr("INCRBY"), key, pat_cstr("3"));
    return 1;
}

static bool is_a_sum(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER && reply->integer >= COUNTER_DELTA;
}

static pat_op build_add(const void *arg, uint64_t i, void *value) {
    const counter_case *self = arg;
    return counter_add(self->counter, bench_subject(i, self->subjects), COUNTER_DELTA, value);
}

static bool has_grown(const void *arg, uint64_t i, void *value) {
    (void)arg, (void)i;
    return *(const int64_t *)value >= COUNTER_DELTA;
}

bench_case counter_adds(const counter_case *counters) {
    static const bench_commands by_hand = {{{append_incrby, is_a_sum}}};
    static const bench_ops library = {sizeof(int64_t), {{.build = build_add, .check = has_grown}}};
    return (bench_case){&by_hand, &library, counters};
}
