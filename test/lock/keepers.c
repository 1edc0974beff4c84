#include "rig.h"
#include "support/app_loop.h"

enum { LEASE_MS = 1500 };

static pat_keeper *keeper;
static _Atomic int losses;
static _Atomic pat_status loss_status;

static void setup(void) {
    own_server_setup();
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = 2000});
}

static void teardown(void) {
    pat_keeper_stop(keeper);
    app_close();
    own_server_teardown();
}

FIXTURE(setup, teardown)

static void count_loss(const pat_error *why, void *arg) {
    (void)arg;
    EXPECT(why->message[0] != '\0');
    loss_status = why->status;
    losses++;
}

/* Row 0 keeps it on the loop, and row 1 on a thread. */
static void keep(int row, pat_keeper_options options) {
    options.resource = S("door");
    options.on_lost = options.on_lost ? options.on_lost : count_loss;
    keeper = row ? MUST_MAKE(pat_keeper_start_thread, proxied, &options)
                 : MUST_MAKE(pat_keeper_start, app_client, &options);
}

TEST(a_short_outage_is_survived_and_a_long_one_reported_in_time, .rows = 2, .threaded = true) {
    const pat_locks *locks = locks_of(LEASE_MS);
    const pat_lease lease = acquire(direct, locks, 0);
    keep(row, (pat_keeper_options){.locks = locks, .lease = &lease});
    APP_UNTIL(server_calls(redis, "pexpire") > 0);
    app_run_for(LEASE_MS / 10);
    proxy_blackhole(wire, true);
    app_run_for(LEASE_MS / 3);
    proxy_blackhole(wire, false);
    APP_UNTIL(server_calls(redis, "pexpire") > 1 && pat_lease_left_ms(&lease) == 0);
    EXPECT(losses == 0 && pat_keeper_held(keeper) && !acquire(direct, locks, 0).held);

    proxy_blackhole(wire, true);
    APP_UNTIL(acquire(direct, locks, 0).held);
    EXPECT(losses == 1 && loss_status != PAT_OK && !pat_keeper_held(keeper));
    proxy_blackhole(wire, false);
    app_drain();
    EXPECT_INT(losses, 1);
}

static void stop_at_loss(const pat_error *why, void *arg) {
    WAIT_UNTIL(*(_Atomic bool *)arg);
    pat_keeper_stop(keeper);
    keeper = NULL;
    count_loss(why, arg);
}

static int64_t clients(void) {
    return proxy_count(wire).open;
}

TEST(a_permit_that_was_taken_away_is_reported, .rows = 2, .threaded = true) {
    static _Atomic bool started;
    const pat_semaphore *one = semaphore_of(1, LEASE_MS);
    pat_lease lease;
    RUN_OK(direct, semaphore_acquire(one, S("door"), 0, &lease));
    keep(row, (pat_keeper_options){
                  .semaphore = one, .lease = &lease, .on_lost = stop_at_loss, .arg = &started});
    started = true;
    server_do(redis, "FLUSHALL");
    APP_UNTIL(losses == 1 && (row == 0 || clients() == 0));
    EXPECT_STATUS(loss_status, PAT_OK);
}

TEST(the_lease_is_not_held_once_a_blocked_loop_has_missed_its_renewals) {
    const pat_locks *locks = locks_of(200);
    const pat_lease lease = acquire(direct, locks, PATIENCE_MS);
    keep(0, (pat_keeper_options){.locks = locks, .lease = &lease});
    WAIT_UNTIL(!pat_keeper_held(keeper));
    app_drain();
    EXPECT(losses == 1 && !pat_keeper_held(keeper));
}

TEST(closing_the_client_loses_the_lease) {
    const pat_locks *locks = locks_of(0);
    const pat_lease lease = acquire(direct, locks, 0);
    keep(0, (pat_keeper_options){.locks = locks, .lease = &lease});
    pat_async_close(app_client, NULL, NULL);
    app_client = NULL;
    app_drain();
    EXPECT(losses == 1 && loss_status == PAT_ECANCELED);
}

/* Kept as a lease five times as long, each is due for renewal at once. */
TEST(a_release_may_race_a_renewal, .rows = 2, .threaded = true) {
    const pat_locks *brief = locks_of(MINUTE_MS), *locks = locks_of(5 * MINUTE_MS);
    rng random = rng_new(0);
    for (int round = 0; round < (row ? 200 : 1000); round++) {
        const pat_lease lease = acquire(direct, brief, 0);
        EXPECT(lease.held);
        keep(row, (pat_keeper_options){.locks = locks, .lease = &lease});
        for (int64_t turns = rng_between(&random, 0, 4); turns > 0; turns--) {
            app_turn();
            RUN_OK(direct, pat_ping());
        }
        pat_keeper_stop(keeper);
        keeper = NULL;
        EXPECT(release(direct, locks, &lease));
    }
    app_drain(); /* It would not return with a timer left. */
    EXPECT(losses == 0 && server_calls(redis, "pexpire") > 0);
    EXPECT_INT(server_integer(redis, "DBSIZE"), 1);
}

TEST(only_a_held_lease_can_be_kept) {
    const pat_lease none = {0}, lease = acquire(direct, locks_of(0), 0);
    MUST_REFUSE(pat_keeper_start, app_client,
                &(pat_keeper_options){.locks = locks_of(0), .lease = &none});
    MUST_REFUSE(pat_keeper_start, app_client, &(pat_keeper_options){.lease = &lease});
    MUST_REFUSE(pat_keeper_start_thread, NULL,
                &(pat_keeper_options){.locks = locks_of(0), .lease = &lease});
    MUST_REFUSE(pat_keeper_start_thread, direct, NULL);
    EXPECT(!pat_keeper_held(NULL));
}
