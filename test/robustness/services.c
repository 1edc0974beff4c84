/* Each service, on a loop and blocking, with each allocation failing in turn. It must get its work
 * done if memory comes back, and stop in any case. */
#include "heap.h"
#include "sweep.h"

#include "patterns/queue/ticks.h"
#include "support/app_loop.h"

#include <stdatomic.h>

typedef struct {
    void (*prepare)(void);
    void *(*start)(pat_error *err);
    void (*stop)(void *started);
    pat_status (*run)(pat_client *client, pat_error *err);
    bool (*is_done)(void);
} service;

enum { LEASE_MS = 100, LIMIT_MS = 30 };

static const char *name;
static const service *chosen;
static pat_client *observer;
static pat_locks *locks;
static pat_queue *queue;
static pat_pubsub *bus;
static pat_stream *stream;
static _Atomic bool seen[3];

DEPLOYMENT_FIXTURE(NULL, NULL)

static void observe(pat_op op) {
    pat_error err;
    DEMAND_OF(&err, pat_run(observer, op, &err) == PAT_OK);
}

static void on_error(const pat_error *error, void *arg) {
    (void)arg;
    demand_well_formed(error);
}

/* Payloads are "0", "1" and "2". The second is rejected, and the third fails once. */
static int handle_payload(pat_str payload) {
    DEMAND(payload.len == 1 && payload.ptr[0] >= '0' && payload.ptr[0] <= '2');
    const int index = payload.ptr[0] - '0';
    const bool again = atomic_exchange(&seen[index], true);
    return index == 2 && again ? 0 : index;
}

static bool saw_all(void) {
    return seen[0] && seen[1] && seen[2];
}

/* The keeper's lease is twice that of the grant, so the first renewal is due, and shows. */
static pat_lease lease;

static void prepare_lock(void) {
    pat_locks *const brief = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = name});
    locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = name, .lease_ms = MINUTE_MS});
    observe(pat_lock_acquire(brief, S("door"), 0, &lease));
    pat_locks_free(brief);
}

static bool is_renewed(void) {
    const key_list found = db_keys(name);
    for (size_t i = 0; i < found.count; i++) {
        const int64_t ttl_ms = db_ttl_ms(found.keys[i]);
        if (ttl_ms > MINUTE_MS / 2 && ttl_ms <= MINUTE_MS)
            return true;
    }
    return false;
}

static pat_keeper_options keeper_options(void) {
    return (pat_keeper_options){.locks = locks, .resource = S("door"), .lease = &lease};
}

static void *start_keeper(pat_error *err) {
    const pat_keeper_options options = keeper_options();
    return pat_keeper_start(app_client, &options, err);
}

static void stop_keeper(void *keeper) {
    pat_keeper_stop(keeper);
}

static pat_status run_keeper(pat_client *client, pat_error *err) {
    const pat_keeper_options options = keeper_options();
    pat_keeper *const keeper = pat_keeper_start_thread(client, &options, err);
    if (keeper)
        WAIT_UNTIL(sweep_hopeless() || is_renewed());
    pat_keeper_stop(keeper);
    return err->status;
}

static void prepare_jobs(void) {
    queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = name,
                                                          .lease_ms = LEASE_MS,
                                                          .backoff_ms = 1,
                                                          .max_attempts = PAT_OFF});
    for (int i = 0; i < 3; i++)
        observe(pat_queue_push(queue, pat_cstr(text("%d", i)), NULL, NULL));
}

static pat_job_outcome on_job(pat_worker *worker, const pat_job *job, void *arg) {
    static const pat_job_outcome outcomes[] = {PAT_JOB_DONE, PAT_JOB_REJECTED, PAT_JOB_FAILED};
    (void)arg;
    pat_worker_explain(worker, job, S("no good"));
    return outcomes[handle_payload(job->payload)];
}

static const pat_worker_options worker_options = {
    .on_job = on_job, .on_error = on_error, .concurrency = 2};

static void *start_worker(pat_error *err) {
    return pat_worker_start(app_client, queue, &worker_options, err);
}

static void stop_worker(void *worker) {
    pat_worker_stop(worker, NULL, NULL);
}

static pat_status run_worker(pat_client *client, pat_error *err) {
    return pat_worker_run(client, queue, &worker_options, err);
}

static bool jobs_are_done(void) {
    pat_queue_counts counts;
    if (!saw_all())
        return false;
    observe(pat_queue_stats(queue, &counts));
    return counts.ready + counts.delayed + counts.leased == 0 && counts.dead == 1;
}

/* The only job comes from a tick. It outlasts its time limit once, and then leaves a result. There
 * is one schedule more than a reserve attends to, so the worker also ticks while it has no room. */
static void prepare_tick(void) {
    enum { SCHEDULES_PER_STEP = 50 };
    pat_op ops[SCHEDULES_PER_STEP + 2];
    queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = name,
                                                          .lease_ms = LEASE_MS,
                                                          .backoff_ms = 1,
                                                          .max_backoff_ms = 1,
                                                          .max_attempts = PAT_OFF,
                                                          .keep_done_ms = HOUR_MS});
    for (size_t i = 0; i <= SCHEDULES_PER_STEP; i++)
        ops[i] = pat_queue_schedule(queue, member_at(i), "0 0 29 2 *", S("work"), NULL);
    ops[SCHEDULES_PER_STEP + 1] = backdate_schedule(name, "m0");
    DEMAND(pat_run_all(observer, ops, COUNT_OF(ops), NULL) == PAT_OK);
}

static pat_job_outcome leave_result(pat_worker *worker, const pat_job *job) {
    pat_error err;
    const pat_status status = pat_worker_set_result(worker, job, S("42"), &err);
    DEMAND_OF(&err, status == err.status && (status == PAT_OK || status == PAT_ENOMEM));
    seen[1] = true;
    return status == PAT_OK ? PAT_JOB_DONE : PAT_JOB_FAILED;
}

/* In both of these, the late outcome would make the job dead if it counted. */
static pat_job_outcome block_once(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    if (atomic_exchange(&seen[0], true))
        return leave_result(worker, job);
    WAIT_UNTIL(pat_worker_timed_out(worker, job));
    return PAT_JOB_REJECTED;
}

static const pat_job *kept;

static pat_job_outcome keep_once(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    if (!pat_worker_holds(worker, job) || atomic_exchange(&seen[0], true))
        return leave_result(worker, job);
    kept = job;
    return PAT_JOB_LATER;
}

static void finish_kept(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    if (job != kept)
        return;
    kept = NULL;
    pat_worker_finish(worker, job,
                      pat_worker_timed_out(worker, job) ? PAT_JOB_REJECTED : PAT_JOB_FAILED);
}

static void *start_timed_worker(pat_error *err) {
    const pat_worker_options options = {
        .on_job = keep_once, .on_lost = finish_kept, .on_error = on_error, .timeout_ms = LIMIT_MS};
    return pat_worker_start(app_client, queue, &options, err);
}

static pat_status run_timed_worker(pat_client *client, pat_error *err) {
    const pat_worker_options options = {
        .on_job = block_once, .on_error = on_error, .timeout_ms = LIMIT_MS};
    return pat_worker_run(client, queue, &options, err);
}

static bool tick_is_done(void) {
    pat_job_status status;
    if (!seen[1])
        return false;
    observe(pat_queue_status(queue, S("m0@" FIRST_TICK), 0, &status));
    const bool done = status.state == PAT_STATE_DONE;
    DEMAND(!done || strcmp(status.result.ptr, "42") == 0);
    pat_job_status_clear(&status);
    return done;
}

static void prepare_bus(void) {
    bus = MUST_MAKE(pat_pubsub_new, NULL);
}

static void on_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)arg;
    seen[message->pattern.ptr != NULL] = true;
    if (!seen[2])
        seen[2] = pat_subscriber_add(subscriber, pat_cstr(text("%smore", name)), NULL) == PAT_OK;
}

static pat_subscriber_options subscriber_options(void) {
    static pat_str channel;
    channel = pat_cstr(name);
    return (pat_subscriber_options){.channels = &channel,
                                    .channel_count = 1,
                                    .patterns = &channel,
                                    .pattern_count = 1,
                                    .on_message = on_message,
                                    .on_error = on_error};
}

static void *start_subscriber(pat_error *err) {
    const pat_subscriber_options options = subscriber_options();
    return pat_subscriber_start(app_client, bus, &options, err);
}

static void stop_subscriber(void *subscriber) {
    pat_subscriber_stop(subscriber, NULL, NULL);
}

static pat_status run_subscriber(pat_client *client, pat_error *err) {
    const pat_subscriber_options options = subscriber_options();
    return pat_subscriber_run(client, bus, &options, err);
}

/* It publishes only so often, or there would be no end to the allocations. */
static bool messages_arrive(void) {
    static int64_t due_ms;
    int64_t receivers = 0;
    if (saw_all() || now_ms() < due_ms)
        return saw_all();
    observe(pat_pubsub_publish(bus, pat_cstr(name), S("hello"), &receivers));
    due_ms = now_ms() + (receivers > 0 || strcmp(fixture_topology(), "cluster") == 0 ? 100 : 0);
    return false;
}

static void prepare_entries(void) {
    stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = name});
    for (int i = 0; i < 3; i++)
        observe(pat_stream_append(stream, pat_cstr(text("%d", i)), NULL));
}

static pat_entry_outcome on_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                  void *arg) {
    static const pat_entry_outcome outcomes[] = {PAT_ENTRY_DONE, PAT_ENTRY_REJECTED,
                                                 PAT_ENTRY_FAILED};
    (void)consumer, (void)arg;
    return outcomes[handle_payload(entry->payload)];
}

static const pat_consumer_options consumer_options = {.group = "team",
                                                      .name = "ann",
                                                      .on_entry = on_entry,
                                                      .on_error = on_error,
                                                      .claim_after_ms = LEASE_MS,
                                                      .retry_ms = 1,
                                                      .max_deliveries = 1000};

static void *start_consumer(pat_error *err) {
    return pat_consumer_start(app_client, stream, &consumer_options, err);
}

static void stop_consumer(void *consumer) {
    pat_consumer_stop(consumer, NULL, NULL);
}

static pat_status run_consumer(pat_client *client, pat_error *err) {
    return pat_consumer_run(client, stream, &consumer_options, err);
}

static bool entries_are_done(void) {
    pat_stream_info info;
    if (!saw_all())
        return false;
    observe(pat_stream_stats(stream, &info));
    const bool done = info.groups[0].pending == 0;
    pat_stream_info_clear(&info);
    return done;
}

static const service services[] = {
    {prepare_lock, start_keeper, stop_keeper, run_keeper, is_renewed},
    {prepare_jobs, start_worker, stop_worker, run_worker, jobs_are_done},
    {prepare_tick, start_timed_worker, stop_worker, run_timed_worker, tick_is_done},
    {prepare_bus, start_subscriber, stop_subscriber, run_subscriber, messages_arrive},
    {prepare_entries, start_consumer, stop_consumer, run_consumer, entries_are_done}};

static pat_client *new_client(void) {
    const pat_client_options options = db_options();
    return MUST_MAKE(pat_client_new, &options);
}

static void begin(const char *run_name) {
    name = run_name;
    observer = new_client();
    chosen->prepare();
    sweep_begin();
}

static bool is_over(void) {
    heap_spare(true);
    const bool over = sweep_hopeless() || chosen->is_done();
    heap_spare(false);
    return over;
}

static void end(void) {
    pat_locks_free(locks);
    pat_queue_free(queue);
    pat_pubsub_free(bus);
    pat_stream_free(stream);
    pat_client_free(observer);
}

static void serve_on_loop(const char *run_name) {
    void *started;
    pat_error err;
    app_open(db_options());
    begin(run_name);
    do
        started = chosen->start(&err);
    while (sweep_retries(&err));
    DEMAND(!started == (err.status != PAT_OK));
    APP_UNTIL(is_over());
    chosen->stop(started);
    APP_UNTIL(!app_turn());
    app_close();
    end();
}

TEST(a_service_on_a_loop_recovers, .rows = COUNT_OF(services)) {
    chosen = &services[row];
    SKIP_UNLESS(!db_is_managed() || chosen->run != run_subscriber); /* It uses PSUBSCRIBE. */
    sweep(serve_on_loop, 1);
}

static void interrupt_when_over(size_t index, void *client) {
    (void)index;
    if (chosen->run != run_keeper)
        WAIT_UNTIL(is_over());
    pat_client_interrupt(client);
}

static void serve_blocking(const char *run_name) {
    pat_client *const client = new_client();
    pat_error err;
    begin(run_name);
    thread_group *const watcher = threads_start(1, interrupt_when_over, client);
    do {
        const pat_status status = chosen->run(client, &err);
        DEMAND_OF(&err, status == err.status);
    } while (sweep_retries(&err));
    threads_join(watcher);
    pat_client_free(client);
    end();
}

TEST(a_blocking_service_recovers, .rows = COUNT_OF(services)) {
    chosen = &services[row];
    SKIP_UNLESS(!db_is_managed() || chosen->run != run_subscriber); /* It uses PSUBSCRIBE. */
    sweep(serve_blocking, 3);
}
