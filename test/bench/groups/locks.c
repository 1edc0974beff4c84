/* Uncontended locks, and the hand-over to a waiter. */
#include "bench/bench.h"

enum { IN_FLIGHT = 256, RESOURCES = 1000000 };

static pat_locks *locks;
static pat_lease held, awaited;

static const char release_script[] =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

static size_t append_set(const void *sha, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str resource = bench_subject(i, RESOURCES);
    const pat_str argv[] = {pat_cstr("SET"), bench_key(&buffer, "by-hand:", resource),
                            resource,        pat_cstr("NX"),
                            pat_cstr("PX"),  pat_cstr("30000")};
    (void)sha;
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static size_t append_release(const void *sha, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str resource = bench_subject(i, RESOURCES);
    const pat_str argv[] = {pat_cstr("EVALSHA"), pat_cstr(sha), pat_cstr("1"),
                            bench_key(&buffer, "by-hand:", resource), resource};
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool succeeded(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_STATUS || reply->integer == 1;
}

static pat_op build_acquire(const void *arg, uint64_t i, void *lease) {
    (void)arg;
    return lock_acquire(locks, bench_subject(i, RESOURCES), 0, lease);
}

static pat_op build_release(const void *arg, uint64_t i, void *lease) {
    (void)arg;
    return lock_release(locks, bench_subject(i, RESOURCES), lease, &((pat_lease *)lease)->held);
}

static bool is_held(const void *arg, uint64_t i, void *lease) {
    (void)arg, (void)i;
    return ((const pat_lease *)lease)->held;
}

/* The last waiter is the next holder. */
static void wait_for_the_lock(pat_async *sleeper, bool *woken) {
    if (!awaited.held)
        fatal("the waiter did not get the lock");
    held = awaited;
    bench_start(sleeper, lock_acquire(locks, pat_cstr("door"), PATIENCE_MS, &awaited), woken);
}

static pat_op release_the_lock(void) {
    return lock_release(locks, pat_cstr("door"), &held, NULL);
}

BENCH_GROUP(locks) {
    static const bench_commands by_hand = {{{append_set, succeeded}, {append_release, succeeded}}};
    static const bench_ops cycles = {sizeof(pat_lease),
                                     {{build_acquire, is_held}, {build_release, is_held}}};
    locks = BENCH_MAKE(pat_locks_new, &(pat_locks_options){.name = "bench"});
    const bench_side library = bench_on_loop(IN_FLIGHT, &cycles, NULL);
    bench_compare((bench_comparison){
        .name = "acquire and release, against SET NX and a script, without a fence",
        .baseline = bench_pipelined(IN_FLIGHT, &by_hand,
                                    server_text(bench_server(), "SCRIPT LOAD %s", release_script)),
        .contender = library});
    bench_compare_peer(
        "redlock",
        (bench_comparison){.name = "acquire and release", .contender = library, .floor = 3});

    pat_client *client = bench_client_new();
    bench_run(client, lock_acquire(locks, pat_cstr("door"), 0, &awaited));
    pat_client_free(client);
    bench_wake_up("hand-over to a waiter", &(bench_wake){wait_for_the_lock, release_the_lock}, 3);
    pat_locks_free(locks);
}
