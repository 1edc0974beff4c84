/* A service of a blocking client starts from that client's slot map. The only node in the URL is
 * down, so one that began there would never find the cluster. */
#include "rig.h"

static pat_str channel;

static void setup(void) {
    own_cluster(NULL);
    channel = pat_cstr(subject_on(nodes.nodes[1]));
    RUN_OK(client, spend(channel.ptr));
    server_kill(nodes.nodes[0]);
    cluster_fail_over(&nodes, nodes.nodes[0]);
}

FIXTURE(setup, rig_teardown)

static void publish(pat_subscriber *subscriber, const pat_subscription *subscription, void *bus) {
    (void)subscriber;
    RUN_OK(client, pubsub_publish(bus, subscription->name, S("hello"), NULL));
}

static void stop_at_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)arg;
    EXPECT_STR(message->payload, S("hello"));
    pat_subscriber_stop(subscriber, NULL, NULL);
}

TEST(a_subscriber_starts_without_the_seed) {
    pat_pubsub *const bus = MUST_MAKE(pat_pubsub_new, &(pat_pubsub_options){.sharded = true});
    const pat_subscriber_options options = {.channels = &channel,
                                            .channel_count = 1,
                                            .on_subscribed = publish,
                                            .on_message = stop_at_message,
                                            .arg = bus};
    EXPECT_STATUS(pat_subscriber_run(client, bus, &options, NULL), PAT_OK);
    pat_pubsub_free(bus);
}

/* Some of the locks were on the seed, so the keeper must also learn of its successor. */
TEST(thread_keepers_start_without_the_seed, .threaded = true) {
    enum { LEASE_MS = 3000, KEEPERS = 12 };
    pat_locks *const locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = LEASE_MS});
    pat_keeper *keepers[KEEPERS];
    pat_lease lease;
    for (size_t i = 0; i < KEEPERS; i++) {
        const pat_keeper_options options = {
            .locks = locks, .resource = pat_cstr(text("door%zu", i)), .lease = &lease};
        RUN_OK(client, lock_acquire(locks, options.resource, 0, &lease));
        keepers[i] = MUST_MAKE(pat_keeper_start_thread, client, &options);
    }
    WAIT_UNTIL(pat_lease_left_ms(&lease) == 0);
    for (size_t i = 0; i < KEEPERS; i++) {
        EXPECT(pat_keeper_held(keepers[i]));
        pat_keeper_stop(keepers[i]);
    }
    pat_locks_free(locks);
}
