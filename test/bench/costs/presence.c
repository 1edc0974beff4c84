/* One room, against a sorted set that is scored by the caller's clock. */
#include "bench/cost.h"

enum { TIMEOUT_MS = 3600000, LOADS_IN_FLIGHT = 256 };

static const char room[] = "lobby", key[] = "by-hand:lobby";

static size_t append_heartbeat(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    bench_key_buffer until, now;
    const int64_t unix_ms = INT64_C(1800000000000) + now_ms();
    BENCH_APPEND(context, pat_cstr("ZADD"), pat_cstr(key),
                 bench_number(&until, unix_ms + TIMEOUT_MS), bench_subject(i, BENCH_SUBJECTS));
    BENCH_APPEND(context, pat_cstr("ZREMRANGEBYSCORE"), pat_cstr(key), pat_cstr("0"),
                 bench_number(&now, unix_ms));
    BENCH_APPEND(context, pat_cstr("EXPIRE"), pat_cstr(key), pat_cstr("3600"));
    return 3;
}

static pat_op build_heartbeat(const void *presence, uint64_t i, void *unused) {
    (void)unused;
    return presence_heartbeat(presence, pat_cstr(room), bench_subject(i, BENCH_SUBJECTS), NULL);
}

static size_t append_is_online(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    BENCH_APPEND(context, pat_cstr("ZSCORE"), pat_cstr(key), bench_subject(i, BENCH_SUBJECTS));
    return 1;
}

static pat_op build_is_online(const void *presence, uint64_t i, void *online) {
    return presence_is_online(presence, pat_cstr(room), bench_subject(i, BENCH_SUBJECTS), online);
}

static size_t append_count(const void *arg, uint64_t i, redisContext *context) {
    (void)arg, (void)i;
    BENCH_APPEND(context, pat_cstr("ZCOUNT"), pat_cstr(key), pat_cstr("1800000000000"),
                 pat_cstr("+inf"));
    return 1;
}

static bool is_everyone(const redisReply *reply, size_t nth) {
    return bench_is_integer(reply, nth) && reply->integer == BENCH_SUBJECTS;
}

static pat_op build_count(const void *presence, uint64_t i, void *count) {
    (void)i;
    return presence_count(presence, pat_cstr(room), count);
}

static bool counts_everyone(const void *arg, uint64_t i, void *count) {
    (void)arg, (void)i;
    return *(const int64_t *)count == BENCH_SUBJECTS;
}

BENCH_GROUP(presence) {
    static const bench_commands beats_by_hand = {{{append_heartbeat, bench_is_integer}}},
                                looks_by_hand = {{{append_is_online, bench_is_string}}},
                                counts_by_hand = {{{append_count, is_everyone}}};
    static const bench_ops beats = {0, {{.build = build_heartbeat}}},
                           looks = {sizeof(bool),
                                    {{.build = build_is_online, .check = bench_is_true}}},
                           counts = {sizeof(int64_t),
                                     {{.build = build_count, .check = counts_everyone}}};
    pat_presence *presence = BENCH_MAKE(
        pat_presence_new, &(pat_presence_options){.name = "bench", .timeout_ms = TIMEOUT_MS});
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, &beats_by_hand, NULL), BENCH_SUBJECTS);
    bench_repeat(bench_on_loop(LOADS_IN_FLIGHT, &beats, presence), BENCH_SUBJECTS);
    bench_cost(
        (bench_cost_row){.name = "heartbeat",
                         .title = "Presence heartbeat, against ZADD, ZREMRANGEBYSCORE and EXPIRE",
                         .work = {&beats_by_hand, &beats, presence}});
    bench_cost((bench_cost_row){.name = "is_online",
                                .title = "Whether a member is online, against ZSCORE",
                                .work = {&looks_by_hand, &looks, presence}});
    bench_cost((bench_cost_row){.name = "count",
                                .title = "How many are online, against ZCOUNT",
                                .work = {&counts_by_hand, &counts, presence}});
    pat_presence_free(presence);
}
