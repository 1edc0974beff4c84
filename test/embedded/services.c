/* Each service in each loop. Whatever the test asks of one, it asks outside a dispatch and while
 * the descriptor is quiet. */
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ITEMS = 20 };

static pat_queue *queue;
static pat_stream *stream;
static pat_pubsub *bus;
static _Atomic int handled;
static const void *_Atomic kept;
static bool stopped;

static void setup(void) {
    queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "mail", .lease_ms = HOUR_MS});
    stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "{events}"});
    bus = MUST_MAKE(pat_pubsub_new, NULL);
}

static void teardown(void) {
    host_close();
    pat_pubsub_free(bus);
    pat_stream_free(stream);
    pat_queue_free(queue);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static void await_rest(void) {
    HOST_UNTIL(host_run_for(30) == 0);
}

static void on_stopped(void *arg) {
    (void)arg;
    stopped = true;
}

static bool is_to_be_kept(pat_str payload) {
    return strcmp(payload.ptr, "keep") == 0;
}

/* Workers */

static pat_job_outcome on_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    if (is_to_be_kept(job->payload)) {
        kept = job;
        return PAT_JOB_LATER;
    }
    handled++;
    return PAT_JOB_DONE;
}

static pat_worker *start_worker(bool threads) {
    const pat_worker_options options = {.on_job = on_job, .concurrency = 4, .threads = threads};
    return MUST_MAKE(pat_worker_start, client, queue, &options);
}

static int64_t jobs_left(void) {
    pat_queue_counts counts;
    RUN_OK(db, pat_queue_stats(queue, &counts));
    return counts.ready + counts.delayed + counts.leased;
}

TEST(a_worker_does_ready_delayed_and_kept_jobs, .rows = 2 * LOOPS, .threaded = true) {
    host_open(row / 2, db_options());
    pat_worker *const worker = start_worker(row % 2);
    await_rest();
    for (int i = 0; i < ITEMS; i++)
        RUN_OK(db,
               pat_queue_push(queue, S("do"), &(pat_push_options){.delay_ms = i % 2 * 80L}, NULL));
    RUN_OK(db, pat_queue_push(queue, S("keep"), NULL, NULL));
    HOST_UNTIL(kept && jobs_left() == 1);
    EXPECT_INT(handled, ITEMS);
    await_rest();
    pat_worker_finish(worker, kept, PAT_JOB_DONE);
    HOST_UNTIL(jobs_left() == 0);
    await_rest();
    pat_worker_stop(worker, on_stopped, NULL);
    HOST_UNTIL(stopped);
}

/* One row is enough for a test that waits for the clock: other tests try timers in each loop. */
TEST(a_sleeping_worker_fires_a_new_schedule) {
    host_open(0, db_options());
    pat_worker *const worker = start_worker(false);
    await_rest();
    RUN_OK(db, pat_queue_schedule(queue, S("pulse"), "* * * * * *", S("do"), NULL));
    HOST_UNTIL(handled > 0);
    pat_worker_stop(worker, on_stopped, NULL);
    HOST_UNTIL(stopped);
}

static void *stop_and_finish(void *worker) {
    pat_worker_stop(worker, on_stopped, NULL);
    pat_worker_finish(worker, kept, PAT_JOB_DONE);
    return NULL;
}

TEST(another_thread_wakes_the_loop_for_a_worker, .rows = LOOPS, .threaded = true) {
    pthread_t thread;
    RUN_OK(db, pat_queue_push(queue, S("keep"), NULL, NULL));
    host_open(row, db_options());
    pat_worker *const worker = start_worker(false);
    HOST_UNTIL(kept);
    await_rest();
    EXPECT_INT(pthread_create(&thread, NULL, stop_and_finish, worker), 0);
    HOST_UNTIL(stopped);
    EXPECT_INT(pthread_join(thread, NULL), 0);
    EXPECT_INT(jobs_left(), 0);
}

/* Subscribers */

static int subscriptions;

static void on_subscribed(pat_subscriber *subscriber, const pat_subscription *it, void *arg) {
    (void)subscriber, (void)it, (void)arg;
    subscriptions++;
}

static void on_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)subscriber, (void)arg;
    EXPECT_STR(message->payload, pat_cstr(text("%d", handled++)));
}

static pat_subscriber *start_subscriber(void) {
    const pat_subscriber_options options = {.channels = &S("news"),
                                            .channel_count = 1,
                                            .on_message = on_message,
                                            .on_subscribed = on_subscribed};
    return MUST_MAKE(pat_subscriber_start, client, bus, &options);
}

static int64_t listeners(pat_str channel) {
    server *primaries[MAX_SERVERS];
    int64_t count = 0;
    for (size_t i = deployment_primaries(db_deployment(), primaries); i-- > 0;)
        count += server_subscribers(primaries[i], channel.ptr, false);
    return count;
}

TEST(a_subscriber_adds_and_removes_channels, .rows = LOOPS) {
    host_open(row, db_options());
    pat_subscriber *const subscriber = start_subscriber();
    HOST_UNTIL(subscriptions == 1);
    await_rest();
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("sport"), NULL), PAT_OK);
    HOST_UNTIL(subscriptions == 2);
    for (int i = 0; i < ITEMS; i++)
        RUN_OK(db, pat_pubsub_publish(bus, S("sport"), pat_cstr(text("%d", i)), NULL));
    HOST_UNTIL(handled == ITEMS);
    await_rest();
    EXPECT(pat_subscriber_remove(subscriber, S("sport")));
    HOST_UNTIL(listeners(S("sport")) == 0);
    await_rest();
    pat_subscriber_stop(subscriber, on_stopped, NULL);
    HOST_UNTIL(stopped && listeners(S("news")) == 0);
}

/* Consumers */

static pat_entry_outcome on_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                  void *arg) {
    (void)consumer, (void)arg;
    if (is_to_be_kept(entry->payload)) {
        kept = entry;
        return PAT_ENTRY_LATER;
    }
    handled++;
    return PAT_ENTRY_DONE;
}

static pat_consumer *start_consumer(void) {
    const pat_consumer_options options = {.group = "team", .name = "ann", .on_entry = on_entry};
    return MUST_MAKE(pat_consumer_start, client, stream, &options);
}

static int64_t pending_entries(void) {
    redisReply *const reply =
        server_command(db_owner(S("{events}")), "XPENDING %s team", db_only_key("{events}").ptr);
    const int64_t count = reply->element[0]->integer;
    freeReplyObject(reply);
    return count;
}

TEST(a_consumer_acknowledges_its_entries, .rows = LOOPS) {
    host_open(row, db_options());
    pat_consumer *const consumer = start_consumer();
    await_rest();
    for (int i = 0; i <= ITEMS; i++)
        RUN_OK(db, pat_stream_append(stream, i < ITEMS ? S("do") : S("keep"), NULL));
    HOST_UNTIL(kept && pending_entries() == 1);
    EXPECT_INT(handled, ITEMS);
    await_rest();
    pat_consumer_finish(consumer, kept, PAT_ENTRY_DONE);
    HOST_UNTIL(pending_entries() == 0);
    await_rest();
    pat_consumer_stop(consumer, on_stopped, NULL);
    HOST_UNTIL(stopped);
}

/* Keepers */

static pat_keeper *start_keeper(int64_t lease_ms, call *loss) {
    pat_locks *const locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = lease_ms});
    pat_lease lease;
    RUN_OK(db, pat_lock_acquire(locks, S("door"), 0, &lease));
    const pat_keeper_options options = {.locks = locks,
                                        .resource = S("door"),
                                        .lease = &lease,
                                        .on_lost = call_finish,
                                        .arg = loss};
    pat_keeper *const keeper = MUST_MAKE(pat_keeper_start, client, &options);
    pat_locks_free(locks);
    return keeper;
}

TEST(a_keeper_renews_and_reports_a_loss, .rows = LOOPS) {
    call loss = {0};
    host_open(row, db_options());
    pat_keeper *const keeper = start_keeper(1500, &loss);
    const int64_t before = db_calls("pexpire");
    HOST_UNTIL(db_calls("pexpire") > before);
    EXPECT(pat_keeper_held(keeper));
    db_do("FLUSHALL");
    EXPECT_STATUS(call_await(&loss).status, PAT_OK);
    pat_keeper_stop(keeper);
}

TEST(a_stopped_keeper_leaves_no_timer, .rows = LOOPS) {
    call loss = {0};
    host_open(row, db_options());
    pat_keeper *const keeper = start_keeper(900, &loss);
    host_settle();
    pat_keeper_stop(keeper);
    await_rest();
    EXPECT_INT(host_run_for(400), 0);
    EXPECT(!loss.done);
}

TEST(closing_stops_every_service, .rows = LOOPS, .threaded = true) {
    call loss = {0};
    host_open(row, db_options());
    RUN_OK(db, pat_queue_push(queue, S("keep"), NULL, NULL));
    pat_worker *const worker = start_worker(true);
    pat_keeper *const keeper = start_keeper(HOUR_MS, &loss);
    start_subscriber();
    start_consumer();
    HOST_UNTIL(kept && subscriptions == 1);
    await_rest();
    host_begin_closing();
    EXPECT_OUTCOME(call_await(&loss), PAT_ECANCELED);
    await_rest();
    EXPECT(client); /* It waits for the job. */
    pat_worker_finish(worker, kept, PAT_JOB_DONE);
    HOST_UNTIL(!client);
    EXPECT_INT(jobs_left(), 0);
    pat_keeper_stop(keeper);
}
