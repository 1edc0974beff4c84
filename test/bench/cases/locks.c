#include "locks.h"

static const char release_script[] =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

lock_case lock_case_new(size_t resources) {
    return (lock_case){BENCH_MAKE(pat_locks_new, &(pat_locks_options){.name = "bench"}), resources,
                       pat_cstr(bench_script(release_script))};
}

static size_t append_set(const void *arg, uint64_t i, redisContext *context) {
    const lock_case *self = arg;
    bench_key_buffer buffer;
    const pat_str resource = bench_subject(i, self->resources);
    BENCH_APPEND(context, pat_cstr("SET"), bench_key(&buffer, "by-hand:", resource), resource,
                 pat_cstr("NX"), pat_cstr("PX"), pat_cstr("30000"));
    return 1;
}

static size_t append_release(const void *arg, uint64_t i, redisContext *context) {
    const lock_case *self = arg;
    bench_key_buffer buffer;
    const pat_str resource = bench_subject(i, self->resources);
    BENCH_APPEND(context, pat_cstr("EVALSHA"), self->release_sha, pat_cstr("1"),
                 bench_key(&buffer, "by-hand:", resource), resource);
    return 1;
}

static bool succeeded(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_STATUS || reply->integer == 1;
}

static pat_op build_acquire(const void *arg, uint64_t i, void *lease) {
    const lock_case *self = arg;
    return lock_acquire(self->locks, bench_subject(i, self->resources), 0, lease);
}

/* The release reports in the lease's own flag, so that one check serves both steps. */
static pat_op build_release(const void *arg, uint64_t i, void *lease) {
    const lock_case *self = arg;
    return lock_release(self->locks, bench_subject(i, self->resources), lease,
                        &((pat_lease *)lease)->held);
}

static bool is_held(const void *arg, uint64_t i, void *lease) {
    (void)arg, (void)i;
    return ((const pat_lease *)lease)->held;
}

bench_case lock_cycles(const lock_case *locks) {
    static const bench_commands by_hand = {{{append_set, succeeded}, {append_release, succeeded}}};
    static const bench_ops library = {
        sizeof(pat_lease),
        {{.build = build_acquire, .check = is_held}, {.build = build_release, .check = is_held}}};
    return (bench_case){&by_hand, &library, locks};
}
