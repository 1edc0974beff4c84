/* Locks and semaphores on a server whose clock steps. */
#include "rig.h"
#include "support/stepped_server.h"

static stepped_server stepped;
static pat_client *client;

static void setup(void) {
    stepped = stepped_server_start(NULL);
    client = MUST_MAKE(pat_client_new, &(pat_client_options){.url = stepped.server->url,
                                                             .timeout_ms = PATIENCE_MS});
}

static void teardown(void) {
    free_handles();
    pat_client_free(client);
    server_free(stepped.server);
}

FIXTURE(setup, teardown)

TEST(fences_rise_and_leases_end_on_time_after_any_step, .rows = 2) {
    const int64_t offsets_ms[] = {0, HOUR_MS, 0, -HOUR_MS, 0};
    pat_locks *locks = MUST_MAKE(
        pat_locks_new, &(pat_locks_options){.name = "app",
                                            .lease_ms = MINUTE_MS,
                                            .key_template = row ? "lock:<subject>" : NULL});
    int64_t fence = 0;
    for (size_t i = 0; i < COUNT_OF(offsets_ms); i++) {
        stepped_server_set_offset(&stepped, offsets_ms[i]);
        const pat_lease lease = acquire(client, locks, 0);
        EXPECT(lease.held && lease.fence > fence);
        EXPECT_BETWEEN(server_integer(stepped.server, "EVAL %s 0",
                                      "return redis.call('PTTL', redis.call('KEYS', '*lock*')[1])"),
                       1, MINUTE_MS);
        EXPECT(release(client, locks, &lease));
        fence = lease.fence;
    }
    pat_locks_free(locks);
}

static void wait_for_the_door(size_t index, void *locks) {
    (void)index;
    EXPECT(acquire(client, *(const pat_locks **)locks, HOUR_MS).held);
}

TEST(a_release_wakes_the_waiter_after_a_step_either_way, .rows = 2, .threaded = true) {
    const pat_locks *locks = locks_of(HOUR_MS);
    const pat_lease lease = acquire(client, locks, 0);
    thread_group *waiter = threads_start(1, wait_for_the_door, (void *)&locks);
    WAIT_UNTIL(server_calls(stepped.server, "pttl") >= 2);
    stepped_server_set_offset(&stepped, row ? 2 * HOUR_MS : -2 * HOUR_MS);
    EXPECT_INT(release(client, locks, &lease), !row);
    threads_join(waiter);
}

static pat_lease take_permit(const pat_semaphore *semaphore, int64_t wait_ms) {
    pat_lease lease;
    RUN_OK(client, pat_semaphore_acquire(semaphore, S("ada"), wait_ms, &lease));
    return lease;
}

TEST(a_permit_from_a_fast_clock_does_not_prolong_the_others) {
    stepped_server_set_offset(&stepped, HOUR_MS);
    const pat_lease early = take_permit(semaphore_of(2, MINUTE_MS), 0);
    stepped_server_set_offset(&stepped, 0);
    const pat_semaphore *brief = semaphore_of(2, 200), *one = semaphore_of(1, MINUTE_MS);
    EXPECT(take_permit(brief, PATIENCE_MS).held && take_permit(brief, PATIENCE_MS).held);
    RUN_OK(client, pat_semaphore_release(one, S("ada"), &early, NULL));
    EXPECT(take_permit(one, PATIENCE_MS).held);
}
