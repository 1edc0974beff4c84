/* Messages of 100 bytes through a list and a stream. */
#include "bench/bench.h"

enum { IN_FLIGHT = 256, MESSAGES = 100000 };

static const char bytes[100] = {'x'};
static const pat_str payload = {bytes, sizeof bytes};

static pat_op build_push(const void *list, uint64_t i, void *result) {
    (void)i, (void)result;
    return list_push(list, payload, NULL);
}

static pat_op build_append(const void *stream, uint64_t i, void *result) {
    (void)i, (void)result;
    return stream_append(stream, payload, NULL);
}

static size_t append_by_hand(const void *arg, uint64_t i, redisContext *context) {
    const pat_str argv[] = {pat_cstr("XADD"),
                            pat_cstr("by-hand"),
                            pat_cstr("MAXLEN"),
                            pat_cstr("10000"),
                            pat_cstr("*"),
                            pat_cstr("payload"),
                            payload};
    (void)arg, (void)i;
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool is_id(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_STRING;
}

static pat_entry_outcome count_down(pat_consumer *consumer, const pat_stream_entry *entry,
                                    void *left) {
    if (entry->payload.len != payload.len)
        fatal("an entry has the wrong payload");
    if (--*(size_t *)left == 0)
        pat_consumer_stop(consumer, NULL, NULL);
    return PAT_ENTRY_DONE;
}

static void drain(const pat_stream *stream, size_t count) {
    size_t left = count;
    const pat_consumer_options options = {
        .group = "bench", .name = "only", .on_entry = count_down, .arg = &left};
    pat_error err;
    pat_client *const client = bench_client_new();
    const int64_t began_ms = now_ms();
    if (pat_consumer_run(client, stream, &options, &err) != PAT_OK)
        fatal("%s", err.message);
    bench_figure("one consumer, reading and acknowledging",
                 1000.0 * (double)count / (double)(now_ms() - began_ms + 1), "entries/s", 0);
    pat_client_free(client);
}

BENCH_GROUP(messaging) {
    static const bench_ops pushes = {0, {{.build = build_push}}},
                           appends = {0, {{.build = build_append}}};
    static const bench_commands by_hand = {{{append_by_hand, is_id}}};
    const size_t count = bench_scaled(MESSAGES);
    pat_list *const list = pat_list_new(&(pat_list_options){.name = "list"}, NULL);
    pat_stream *const whole = pat_stream_new(&(pat_stream_options){.name = "whole"}, NULL);
    pat_stream *const capped =
        pat_stream_new(&(pat_stream_options){.name = "capped", .max_length = 10000}, NULL);

    bench_figure("server memory per list item",
                 bench_bytes_per_item(bench_on_loop(IN_FLIGHT, &pushes, list), count), "bytes", 0);
    bench_figure("server memory per stream entry",
                 bench_bytes_per_item(bench_on_loop(IN_FLIGHT, &appends, whole), count), "bytes",
                 0);
    drain(whole, count);
    bench_compare((bench_comparison){
        .name = "append with a cap, 256 in flight, against XADD",
        .baseline = bench_pipelined(IN_FLIGHT, &by_hand, NULL),
        .contender = bench_on_loop(IN_FLIGHT, &appends, capped),
    });
    pat_stream_free(capped);
    pat_stream_free(whole);
    pat_list_free(list);
}
