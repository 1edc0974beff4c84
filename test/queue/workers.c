#include "rig.h"
#include "support/app_loop.h"

#include <signal.h>
#include <unistd.h>

static const pat_job *pending[8];
static pat_worker *pending_workers[8];
static _Atomic int started, lost, stopped;

DEPLOYMENT_FIXTURE(worker_setup, worker_teardown)

static pat_job_outcome finish_later(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    EXPECT(pat_worker_holds(worker, job));
    pending_workers[started] = worker;
    pending[started++] = job;
    return PAT_JOB_LATER;
}

/* The payload's first letter is the outcome. */
static pat_job_outcome act_on_payload(pat_worker *worker, const pat_job *job, void *arg) {
    const int deliveries = ++started;
    (void)arg;
    pat_worker_explain(worker, job, job->payload);
    if (job->payload.len == sizeof(size_t))
        return PAT_JOB_DONE;
    if (job->payload.ptr[0] == 'g')
        return deliveries == 1 ? PAT_JOB_GIVEN_BACK : PAT_JOB_DONE;
    return job->payload.ptr[0] == 'f' ? PAT_JOB_FAILED : PAT_JOB_REJECTED;
}

static void count_loss(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    EXPECT(!pat_worker_holds(worker, job));
    lost++;
}

static void count_stop(void *arg) {
    (void)arg;
    stopped++;
}

TEST(each_outcome_reaches_the_queue, .rows = 2, .threaded = true) {
    USE_QUEUE(.max_attempts = 2, .backoff_ms = 5);
    PUSH(S("give"));
    PUSH(S("reject"));
    PUSH(S("fail"));
    START(.on_job = act_on_payload, .threads = row);
    APP_UNTIL(is_drained());
    RUN_OK(db, queue_list_dead(queue, 0, 9, &jobs));
    EXPECT(started == 5 && jobs.count == 2 && jobs.jobs[0].attempt == 1);
    EXPECT_STR(jobs.jobs[1].reason, S("fail"));
}

TEST(a_busy_worker_takes_about_a_round_trip_a_batch) {
    pat_stats stats;
    push_many(6400);
    START(.on_job = act_on_payload, .concurrency = 64);
    while (started < 6400)
        app_turn();
    APP_UNTIL(is_drained());
    pat_async_stats(app_client, &stats);
    EXPECT_BETWEEN(stats.round_trips, 100, 120);
}

/* It blocks the loop, so what has not been written by then never arrives. */
static pat_job_outcome await_earlier_acks(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    if (started++ % 64 == 0)
        WAIT_UNTIL(counts().leased == 64);
    return PAT_JOB_DONE;
}

TEST(a_batch_is_acknowledged_whatever_the_next_handlers_do) {
    push_many(640);
    START(.on_job = await_earlier_acks, .concurrency = 64);
    APP_UNTIL(started == 640 && is_drained());
}

TEST(three_idle_workers_are_silent_and_all_start_on_one_push) {
    for (size_t i = 0; i < 3; i++)
        START(.on_job = finish_later);
    APP_UNTIL(db_calls("ssubscribe") == 1 && db_calls("evalsha") >= 6);
    app_run_for(100);
    const int64_t calls = db_calls("evalsha");
    app_run_for(300);
    EXPECT_INT(db_calls("evalsha"), calls);
    push_many(3);
    APP_UNTIL(started == 3);
    for (size_t i = 0; i < 3; i++)
        pat_worker_finish(pending_workers[i], pending[i], PAT_JOB_DONE);
    APP_UNTIL(is_drained());
}

TEST(no_more_jobs_run_than_the_concurrency) {
    push_many(5);
    pat_worker *worker = START(.on_job = finish_later, .concurrency = 3);
    APP_UNTIL(started == 3);
    pat_worker_finish(worker, pending[1], PAT_JOB_DONE);
    APP_UNTIL(started == 4 && counts().leased == 3);
    pat_worker_stop(worker, count_stop, NULL);
    app_run_for(20);
    EXPECT(stopped == 0 && pat_worker_stopping(worker));
    pat_worker_finish(worker, pending[0], PAT_JOB_DONE);
    pat_worker_finish(worker, pending[2], PAT_JOB_DONE);
    pat_worker_finish(worker, pending[3], PAT_JOB_GIVEN_BACK);
    app_drain();
    EXPECT(stopped == 1 && started == 4);
    EXPECT_COUNTS(.ready = 2);
}

TEST(a_lease_is_renewed_until_it_is_lost) {
    USE_QUEUE(.lease_ms = 600);
    PUSH(S("slow"));
    pat_worker *worker = START(.on_job = finish_later, .on_lost = count_loss, .concurrency = 2);
    app_run_for(800);
    EXPECT(started == 1 && lost == 0 && pat_worker_holds(worker, pending[0]));
    EXPECT(ASK(queue_cancel(queue, S("slow"), &answer)));
    APP_UNTIL(lost == 1);
    pat_worker_finish(worker, pending[0], PAT_JOB_DONE);
}

static pat_job_outcome close_the_client(pat_worker *worker, const pat_job *job, void *arg) {
    pat_async_close(app_client, count_stop, NULL);
    app_client = NULL;
    return act_on_payload(worker, job, arg);
}

TEST(closing_the_client_sends_an_outcome_for_every_job) {
    push_many(4);
    START(.on_job = close_the_client, .concurrency = 4);
    app_drain();
    EXPECT(started == 1 && stopped == 1);
    EXPECT_COUNTS(.ready = 3);
    reserve(1, 0);
    EXPECT_INT(jobs.jobs[0].attempt, 1);
}

static void interrupt(int signal_number) {
    (void)signal_number;
    pat_client_interrupt(db);
}

static pat_job_outcome signal_when_all_run(pat_worker *worker, const pat_job *job, void *arg) {
    (void)job, (void)arg;
    if (++started == 3)
        EXPECT_INT(kill(getpid(), SIGUSR1), 0);
    WAIT_UNTIL(pat_worker_stopping(worker));
    RUN_OK(db, pat_ping());
    return PAT_JOB_DONE;
}

TEST(a_blocking_program_works_on_threads_until_a_signal, .threaded = true) {
    const pat_worker_options options = {.on_job = signal_when_all_run, .concurrency = 3};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL);
    push_many(4);
    EXPECT_STATUS(pat_worker_run(db, queue, &options, NULL), PAT_OK);
    EXPECT_COUNTS(.ready = 1);
}

TEST(a_worker_that_cannot_start_says_why) {
    const pat_str key = S("mail:queue{mail}:ready");
    pat_error err;
    MUST_REFUSE(pat_worker_start, app_client, queue, &(pat_worker_options){0});
    MUST_REFUSE(pat_worker_start, app_client, NULL,
                &(pat_worker_options){.on_job = act_on_payload});
    MUST_REFUSE(pat_worker_start, app_client, queue,
                &(pat_worker_options){.on_job = act_on_payload, .concurrency = -1});
    EXPECT_STATUS(pat_worker_run(db, queue, NULL, NULL), PAT_EINVAL);
    server_do(db_owner(key), "SET %s words", key.ptr);
    EXPECT_STATUS(pat_worker_run(db, queue, &(pat_worker_options){.on_job = act_on_payload}, &err),
                  PAT_EDATA);
    EXPECT_MENTIONS(err, "WRONGTYPE");
}

TEST(an_idle_worker_is_woken_after_the_data_was_lost, .rows = 2) {
    pat_worker *worker = START(.on_job = finish_later);
    APP_UNTIL(db_calls("ssubscribe") == 1 && db_calls("evalsha") >= 2);
    app_run_for(50);
    if (row)
        db_do("FLUSHALL");
    else
        RUN_OK(db, queue_clear(queue));
    const int64_t pushed_ms = now_ms();
    PUSH(S("a"));
    APP_UNTIL(started == 1);
    EXPECT_BETWEEN(now_ms() - pushed_ms, 0, 10000); /* It would ask by itself only later. */
    pat_worker_finish(worker, pending[0], PAT_JOB_DONE);
}

TEST(a_finished_job_is_not_reported_lost) {
    USE_QUEUE(.lease_ms = 600);
    PUSH(S("slow"));
    pat_worker *worker = START(.on_job = finish_later, .on_lost = count_loss);
    APP_UNTIL(started == 1);
    WAIT_UNTIL(!pat_worker_holds(worker, pending[0])); /* The loop is held up. */
    pat_worker_finish(worker, pending[0], PAT_JOB_DONE);
    pat_worker_stop(worker, count_stop, NULL);
    APP_UNTIL(stopped == 1);
    EXPECT_INT(lost, 0);
}

static pat_job_outcome raise_a_signal(pat_worker *worker, const pat_job *job, void *arg) {
    (void)job, (void)arg;
    EXPECT_INT(raise(SIGUSR1), 0);
    WAIT_UNTIL(pat_worker_stopping(worker));
    return PAT_JOB_DONE;
}

/* A program that a handler starts would inherit blocked signals too. */
TEST(a_handler_on_a_thread_has_the_programs_signals, .threaded = true) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL);
    PUSH(S("a"));
    EXPECT_STATUS(pat_worker_run(db, queue, &(pat_worker_options){.on_job = raise_a_signal}, NULL),
                  PAT_OK);
}

static pat_job_outcome outlast_the_lease(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    if (++started == 1) {
        const int64_t end_ms = now_ms() + 300;
        WAIT_UNTIL(now_ms() > end_ms);
        reserve(2, 0); /* A rival takes back both jobs. */
    }
    for (size_t i = 0; i < jobs.count; i++)
        EXPECT(strcmp(jobs.jobs[i].id.ptr, job->id.ptr) != 0 || !pat_worker_holds(worker, job));
    return PAT_JOB_DONE;
}

TEST(a_job_whose_lease_expired_behind_a_slow_one_is_not_held, .rows = 2) {
    pat_worker *workers[2] = {NULL};
    USE_QUEUE(.lease_ms = 300);
    push_many(2);
    for (int i = 0; i < 2 - row; i++)
        workers[i] = START(.on_job = outlast_the_lease, .concurrency = 1 + row);
    APP_UNTIL(started > 0);
    EXPECT(row == 0 || started == 1); /* Within a batch it is given back instead. */
    pat_worker_stop(workers[0], NULL, NULL);
    pat_worker_stop(workers[1], NULL, NULL);
}

enum { SHORT_TIMEOUT_MS = 500 };

static pat_job_outcome outlast_the_timeout(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    if (++started % 4 == 2)
        sleep_ms(SHORT_TIMEOUT_MS + 50);
    return PAT_JOB_DONE;
}

static void fail_at_error(const pat_error *error, void *arg) {
    (void)arg;
    EXPECT_OUTCOME(*error, PAT_OK);
}

TEST(a_handler_that_blocks_past_the_timeout_fails_no_acknowledgement) {
    pat_client_options options = db_options();
    options.timeout_ms = SHORT_TIMEOUT_MS;
    app_close();
    app_open(options);
    push_many(12);
    START(.on_job = outlast_the_timeout, .on_error = fail_at_error, .concurrency = 4);
    APP_UNTIL(is_drained());
    app_run_for(20);
    EXPECT_INT(started, 12);
}
