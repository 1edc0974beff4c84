/* The application blocks its loop for longer than the client's timeout while a service's requests
 * are in flight. Their replies have arrived, so the service must read them and report no error. */
#include "helpers.h"

enum { TIMEOUT_MS = 1000, CONCURRENCY = 4, BACKLOG = 3 * CONCURRENCY };

static size_t started;

static void setup(void) {
    servers_setup();
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = TIMEOUT_MS});
}

FIXTURE(setup, servers_teardown)

/* Lets the held replies arrive while the loop does not run. */
static void block_past_the_timeout(void) {
    proxy_release(wire);
    sleep_ms(TIMEOUT_MS + 100);
    app_run_for(20);
}

static void expect_nothing_failed(void) {
    pat_stats stats;
    pat_async_stats(app_client, &stats);
    EXPECT_INT(stats.operations[PAT_EINDOUBT] + stats.operations[PAT_EUNAVAILABLE], 0);
    EXPECT_INT(stats.retries, 0);
}

static pat_job_outcome keep_job(pat_worker *worker, const pat_job *job, void *jobs) {
    (void)worker;
    ((const pat_job **)jobs)[started++] = job;
    return PAT_JOB_LATER;
}

static int64_t leased_jobs(const pat_queue *queue) {
    pat_queue_counts counts;
    RUN_OK(direct, pat_queue_stats(queue, &counts));
    return counts.leased;
}

TEST(a_worker_reads_its_acknowledgements) {
    const pat_job *jobs[CONCURRENCY];
    pat_queue *const queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "mail"});
    for (size_t i = 0; i < CONCURRENCY; i++)
        RUN_OK(direct, pat_queue_push(queue, S("work"), NULL, NULL));
    const pat_worker_options options = {
        .on_job = keep_job, .on_error = fail_at_error, .arg = jobs, .concurrency = CONCURRENCY};
    pat_worker *const worker = MUST_MAKE(pat_worker_start, app_client, queue, &options);
    APP_UNTIL(started == CONCURRENCY);

    proxy_hold(wire);
    for (size_t i = 0; i < CONCURRENCY; i++)
        pat_worker_finish(worker, jobs[i], PAT_JOB_DONE);
    APP_UNTIL(leased_jobs(queue) == 0);
    block_past_the_timeout();
    expect_nothing_failed();
    pat_queue_free(queue);
}

static pat_entry_outcome keep_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                    void *entries) {
    (void)consumer;
    ((const pat_stream_entry **)entries)[started++] = entry;
    return PAT_ENTRY_LATER;
}

TEST(a_consumer_reads_its_acknowledgements) {
    const pat_stream_entry *entries[CONCURRENCY];
    pat_stream *const stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "events"});
    for (size_t i = 0; i < CONCURRENCY; i++)
        RUN_OK(direct, pat_stream_append(stream, S("sale"), NULL));
    const pat_consumer_options options = {.group = "team",
                                          .name = "ann",
                                          .on_entry = keep_entry,
                                          .on_error = fail_at_error,
                                          .arg = entries,
                                          .concurrency = CONCURRENCY};
    pat_consumer *const consumer = MUST_MAKE(pat_consumer_start, app_client, stream, &options);
    APP_UNTIL(started == CONCURRENCY);

    proxy_hold(wire);
    for (size_t i = 0; i < CONCURRENCY; i++)
        pat_consumer_finish(consumer, entries[i], PAT_ENTRY_DONE);
    APP_UNTIL(server_calls(redis, "xack") == 1);
    block_past_the_timeout();
    expect_nothing_failed();
    pat_stream_free(stream);
}

/* The fourth handler blocks before its batch's outcomes are sent, and the fifth after. */
static void count_and_sometimes_block(void) {
    started++;
    if (started == CONCURRENCY || started == CONCURRENCY + 1)
        sleep_ms(TIMEOUT_MS + 100);
}

static pat_job_outcome slow_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    count_and_sometimes_block();
    return PAT_JOB_DONE;
}

TEST(a_workers_own_handlers_may_block) {
    pat_queue *const queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "mail"});
    for (size_t i = 0; i < BACKLOG; i++)
        RUN_OK(direct, pat_queue_push(queue, S("work"), NULL, NULL));
    const pat_worker_options options = {
        .on_job = slow_job, .on_error = fail_at_error, .concurrency = CONCURRENCY};
    MUST_MAKE(pat_worker_start, app_client, queue, &options);
    APP_UNTIL(started >= BACKLOG && leased_jobs(queue) == 0);
    expect_nothing_failed();
    EXPECT_INT(started, BACKLOG);
    pat_queue_free(queue);
}

static pat_entry_outcome slow_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                    void *arg) {
    (void)consumer, (void)entry, (void)arg;
    count_and_sometimes_block();
    return PAT_ENTRY_DONE;
}

TEST(a_consumers_own_handlers_may_block) {
    pat_stream *const stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "events"});
    for (size_t i = 0; i < BACKLOG; i++)
        RUN_OK(direct, pat_stream_append(stream, S("sale"), NULL));
    const pat_consumer_options options = {.group = "team",
                                          .name = "ann",
                                          .on_entry = slow_entry,
                                          .on_error = fail_at_error,
                                          .batch = CONCURRENCY,
                                          .concurrency = CONCURRENCY};
    MUST_MAKE(pat_consumer_start, app_client, stream, &options);
    APP_UNTIL(started >= BACKLOG &&
              server_integer(redis, "EVAL %s 0",
                             "return redis.call('XPENDING', 'events', 'team')[1]") == 0);
    expect_nothing_failed();
    EXPECT_INT(started, BACKLOG);
    pat_stream_free(stream);
}

static void fail_at_loss(const pat_error *why, void *arg) {
    (void)arg;
    fatal("the lease was lost: %s", why->message);
}

/* Kept as a lease five times as long, it is due for renewal at once. */
TEST(a_keeper_reads_its_renewal) {
    pat_locks *const brief =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = MINUTE_MS});
    pat_locks *const locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = 5 * MINUTE_MS});
    pat_lease lease;
    RUN_OK(direct, pat_lock_acquire(brief, S("door"), 0, &lease));
    proxy_inject(wire, (proxy_fault){.action = HOLD_REPLY, .command = "EVALSHA"});
    const pat_keeper_options options = {
        .locks = locks, .resource = S("door"), .lease = &lease, .on_lost = fail_at_loss};
    pat_keeper *const keeper = MUST_MAKE(pat_keeper_start, app_client, &options);
    APP_UNTIL(server_calls(redis, "pexpire") == 1);
    block_past_the_timeout();
    expect_nothing_failed();
    EXPECT_INT(server_calls(redis, "pexpire"), 1);
    pat_keeper_stop(keeper);
    pat_locks_free(locks);
    pat_locks_free(brief);
}
