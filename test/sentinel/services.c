/* Each service of a blocking client starts from what that client knows, and counts in its
 * statistics. All sentinels are down, so a service that asked them would never find the primary. */
#include "support/replication.h"
#include "support/test.h"

static server *primary, *sentinel;
static pat_client *client;
static uint64_t successes_before;

static uint64_t successes(void) {
    pat_stats stats;
    pat_client_stats(client, &stats);
    return stats.operations[PAT_OK];
}

static void setup(void) {
    primary = server_start(NULL);
    sentinel = sentinel_start(primary, NULL);
    const char *const url = text("redis+sentinel://%s/" SERVICE, sentinel->address);
    client = MUST_MAKE(pat_client_new, &(pat_client_options){.url = url});
    RUN_OK(client, pat_ping());
    server_kill(sentinel);
    successes_before = successes();
}

static void teardown(void) {
    pat_client_free(client);
    server_free(sentinel);
    server_free(primary);
}

FIXTURE(setup, teardown)

TEST(a_thread_keeper_finds_the_primary, .threaded = true) {
    enum { LEASE_MS = 3000 };
    pat_locks *const locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = LEASE_MS});
    pat_lease lease;
    RUN_OK(client, lock_acquire(locks, S("door"), 0, &lease));
    const pat_keeper_options options = {.locks = locks, .resource = S("door"), .lease = &lease};
    pat_keeper *const keeper = MUST_MAKE(pat_keeper_start_thread, client, &options);
    WAIT_UNTIL(pat_lease_left_ms(&lease) == 0);
    EXPECT(pat_keeper_held(keeper));
    pat_keeper_stop(keeper);
    EXPECT(successes() > successes_before + 1);
    pat_locks_free(locks);
}

TEST(a_redlock_finds_the_primary) {
    const pat_redlock_options options = {.name = "app", .servers = &client, .server_count = 1};
    pat_redlock *const redlock = MUST_MAKE(pat_redlock_new, &options);
    pat_lease lease;
    EXPECT_STATUS(pat_redlock_acquire(redlock, S("door"), PATIENCE_MS, &lease, NULL), PAT_OK);
    EXPECT(lease.held && successes() > successes_before);
    pat_redlock_free(redlock);
}

static pat_job_outcome stop_at_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)job, (void)arg;
    pat_worker_stop(worker, NULL, NULL);
    return PAT_JOB_DONE;
}

TEST(a_worker_finds_the_primary, .threaded = true) {
    pat_queue *const queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "mail"});
    RUN_OK(client, queue_push(queue, S("work"), NULL, NULL));
    EXPECT_STATUS(pat_worker_run(client, queue, &(pat_worker_options){.on_job = stop_at_job}, NULL),
                  PAT_OK);
    EXPECT(successes() >= successes_before + 3);
    pat_queue_free(queue);
}

static pat_entry_outcome stop_at_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                       void *arg) {
    (void)entry, (void)arg;
    pat_consumer_stop(consumer, NULL, NULL);
    return PAT_ENTRY_DONE;
}

TEST(a_consumer_finds_the_primary) {
    pat_stream *const stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "events"});
    const pat_consumer_options options = {
        .group = "team", .name = "ann", .on_entry = stop_at_entry};
    RUN_OK(client, stream_append(stream, S("sale"), NULL));
    EXPECT_STATUS(pat_consumer_run(client, stream, &options, NULL), PAT_OK);
    EXPECT(successes() >= successes_before + 3);
    pat_stream_free(stream);
}

static void publish(pat_subscriber *subscriber, const pat_subscription *subscription, void *arg) {
    (void)subscriber, (void)arg;
    server_do(primary, "PUBLISH %s hello", subscription->name.ptr);
}

static void stop_at_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)arg;
    EXPECT_STR(message->payload, S("hello"));
    pat_subscriber_stop(subscriber, NULL, NULL);
}

TEST(a_subscriber_finds_the_primary) {
    pat_pubsub *const bus = MUST_MAKE(pat_pubsub_new, NULL);
    const pat_str channel = S("news");
    const pat_subscriber_options options = {.channels = &channel,
                                            .channel_count = 1,
                                            .on_subscribed = publish,
                                            .on_message = stop_at_message};
    EXPECT_STATUS(pat_subscriber_run(client, bus, &options, NULL), PAT_OK);
    pat_pubsub_free(bus);
}
