/* What a thread keeper shares with its client, events and statistics, and what on_event may do. */
#include "rig.h"

enum { LEASE_MS = 1500, KEEPERS = 3 };

FIXTURE(own_server_setup, own_server_teardown)

static pat_keeper *keep(pat_client *client, const pat_locks *locks, pat_str resource,
                        pat_lease *lease) {
    RUN_OK(client, lock_acquire(locks, resource, 0, lease));
    return MUST_MAKE(pat_keeper_start_thread, client,
                     &(pat_keeper_options){.locks = locks, .resource = resource, .lease = lease});
}

static _Atomic int inside, connects;

static void take_time(const pat_event *event, void *arg) {
    (void)arg;
    EXPECT_INT(++inside, 1);
    sleep_ms(50);
    inside--;
    connects += event->kind == PAT_EVENT_CONNECTED;
}

static uint64_t successes(const pat_client *client) {
    pat_stats stats;
    pat_client_stats(client, &stats);
    return stats.operations[PAT_OK];
}

TEST(events_come_one_at_a_time_and_renewals_are_counted, .threaded = true) {
    pat_client *const client = MUST_MAKE(
        pat_client_new, &(pat_client_options){.url = proxy_url(wire), .on_event = take_time});
    const pat_locks *const locks = locks_of(LEASE_MS);
    pat_keeper *keepers[KEEPERS];
    pat_lease lease;
    for (size_t i = 0; i < KEEPERS; i++)
        keepers[i] = keep(client, locks, pat_cstr(text("door%zu", i)), &lease);
    WAIT_UNTIL(successes(client) >= 2 * KEEPERS);

    /* The client and the keepers report the loss and the new connection at the same moment. */
    for (int round = 0; round < 3; round++) {
        const int before = connects;
        proxy_cut(wire);
        WAIT_UNTIL((RUN_OK(client, pat_ping()), connects >= before + 2));
    }
    const uint64_t counted = successes(client);
    for (size_t i = 0; i < KEEPERS; i++)
        pat_keeper_stop(keepers[i]);
    EXPECT(successes(client) >= counted);
    pat_client_free(client);
}

static pat_client *watched;
static _Atomic int events;
static void (*at_first_event)(void);

static void on_event(const pat_event *event, void *arg) {
    (void)event, (void)arg;
    if (events++ == 0)
        at_first_event();
}

/* Runs body inside on_event, on this thread, while the client is in the middle of a call. */
static void run_in_event(void (*body)(void)) {
    at_first_event = body;
    watched =
        MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url, .on_event = on_event});
    RUN_OK(watched, pat_ping());
}

static pat_keeper *keep_for_watched(const pat_locks *locks, const pat_lease *lease,
                                    void (*on_lost)(const pat_error *, void *)) {
    const pat_keeper_options options = {
        .locks = locks, .resource = S("door"), .lease = lease, .on_lost = on_lost};
    return MUST_MAKE(pat_keeper_start_thread, watched, &options);
}

static void outlast_a_lease_and_stop(void) {
    const pat_locks *const locks = locks_of(LEASE_MS);
    const pat_lease lease = acquire(direct, locks, 0);
    pat_keeper *const keeper = keep_for_watched(locks, &lease, NULL);
    WAIT_UNTIL(pat_lease_left_ms(&lease) == 0);
    EXPECT(pat_keeper_held(keeper));
    pat_keeper_stop(keeper);
    EXPECT_INT(events, 1);
}

TEST(a_keeper_renews_and_stops_while_on_event_runs_on_another_thread, .threaded = true) {
    run_in_event(outlast_a_lease_and_stop);
    EXPECT_INT(events, 2); /* The keeper's connection was reported afterwards. */
    pat_client_free(watched);
}

static _Atomic bool on_lost_began, on_lost_ended;

static void use_the_client(const pat_error *why, void *arg) {
    (void)why, (void)arg;
    on_lost_began = true;
    RUN_OK(watched, pat_ping());
    on_lost_ended = true;
}

static void stop_during_on_lost(void) {
    const pat_locks *const locks = locks_of(LEASE_MS);
    const pat_lease lease = acquire(direct, locks, 0);
    EXPECT(release(direct, locks, &lease));
    pat_keeper *const keeper = keep_for_watched(locks, &lease, use_the_client);
    WAIT_UNTIL(on_lost_began);
    pat_keeper_stop(keeper);
}

TEST(on_event_may_stop_a_keeper_whose_on_lost_waits_for_the_client, .threaded = true) {
    run_in_event(stop_during_on_lost);
    WAIT_UNTIL(on_lost_ended);
    pat_client_free(watched);
}

static void ignore_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)subscriber, (void)message, (void)arg;
}

static void run_a_subscriber(void) {
    pat_pubsub *const bus = MUST_MAKE(pat_pubsub_new, NULL);
    const pat_subscriber_options options = {.on_message = ignore_message};
    pat_error err;
    EXPECT_STATUS(pat_subscriber_run(watched, bus, &options, &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "event callback");
    pat_pubsub_free(bus);
}

TEST(on_event_may_not_run_a_service) {
    run_in_event(run_a_subscriber);
    EXPECT_INT(events, 1);
    pat_client_free(watched);
}
