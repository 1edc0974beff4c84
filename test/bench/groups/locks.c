/* Uncontended locks, and the hand-over to a waiter. */
#include "bench/cases/locks.h"

enum { IN_FLIGHT = 256, RESOURCES = 1000000 };

static pat_locks *locks;
static pat_lease held, awaited;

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
    const lock_case uncontended = lock_case_new(RESOURCES);
    const bench_case cycles = lock_cycles(&uncontended);
    const bench_side library = bench_on_loop(IN_FLIGHT, cycles.library, cycles.arg);
    locks = uncontended.locks;
    bench_compare((bench_comparison){
        .name = "acquire and release, against SET NX and a script, without a fence",
        .baseline = bench_pipelined(IN_FLIGHT, cycles.by_hand, cycles.arg),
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
