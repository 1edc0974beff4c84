/* A semaphore's permit, against a sorted set of holders that is scored by expiry. */
#include "bench/cost.h"

enum { PERMITS = 10, HOLDERS = 1000000 };

static const char acquire_script[] =
    "local time = redis.call('TIME')\n"
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
    "redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)\n"
    "if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) then return 0 end\n"
    "redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[1])\n"
    "redis.call('PEXPIRE', KEYS[1], ARGV[3])\n"
    "return 1\n";

typedef struct {
    pat_semaphore *semaphore;
    pat_str acquire_sha;
} permit_case;

static size_t append_acquire(const void *arg, uint64_t i, redisContext *context) {
    bench_key_buffer key;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), ((const permit_case *)arg)->acquire_sha,
                 pat_cstr("1"), bench_key(&key, "by-hand:", bench_subject(i, BENCH_SUBJECTS)),
                 bench_subject(i, HOLDERS), pat_cstr("10"), pat_cstr("30000"));
    return 1;
}

static size_t append_release(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    bench_key_buffer key;
    BENCH_APPEND(context, pat_cstr("ZREM"),
                 bench_key(&key, "by-hand:", bench_subject(i, BENCH_SUBJECTS)),
                 bench_subject(i, HOLDERS));
    return 1;
}

static bool is_one(const redisReply *reply, size_t nth) {
    return bench_is_integer(reply, nth) && reply->integer == 1;
}

static pat_op build_acquire(const void *arg, uint64_t i, void *lease) {
    return semaphore_acquire(((const permit_case *)arg)->semaphore,
                             bench_subject(i, BENCH_SUBJECTS), 0, lease);
}

/* The release reports in the lease's own flag, so that one check serves both steps. */
static pat_op build_release(const void *arg, uint64_t i, void *lease) {
    return semaphore_release(((const permit_case *)arg)->semaphore,
                             bench_subject(i, BENCH_SUBJECTS), lease, &((pat_lease *)lease)->held);
}

static bool is_held(const void *arg, uint64_t i, void *lease) {
    (void)arg, (void)i;
    return ((const pat_lease *)lease)->held;
}

BENCH_GROUP(permits) {
    static const bench_commands by_hand = {{{append_acquire, is_one}, {append_release, is_one}}};
    static const bench_ops library = {
        sizeof(pat_lease),
        {{.build = build_acquire, .check = is_held}, {.build = build_release, .check = is_held}}};
    const pat_semaphore_options options = {.name = "bench", .permits = PERMITS};
    const permit_case permits = {BENCH_MAKE(pat_semaphore_new, &options),
                                 pat_cstr(bench_script(acquire_script))};
    bench_cost((bench_cost_row){.name = "cycle",
                                .title = "Permit and release, against a sorted-set script and ZREM",
                                .work = {&by_hand, &library, &permits},
                                .reset = bench_flush});
    pat_semaphore_free(permits.semaphore);
}
