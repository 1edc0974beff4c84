/* A worker's timeout_ms. */
#include "rig.h"
#include "support/app_loop.h"

DEPLOYMENT_FIXTURE(worker_setup, worker_teardown)

static const pat_job *_Atomic hung;
static _Atomic int lost, returned;

static void count_loss(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    EXPECT(pat_worker_timed_out(worker, job) && !pat_worker_holds(worker, job));
    lost++;
}

static void expect_timed_out(pat_str id) {
    EXPECT_INT(state_of(id), PAT_STATE_DEAD);
    EXPECT_STR(seen.reason, S("it timed out: timeout_ms is 20"));
}

static pat_job_outcome hang(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    hung = job;
    return PAT_JOB_LATER;
}

TEST(a_hung_job_fails_while_it_hangs_and_its_late_outcome_is_ignored, .rows = 2) {
    USE_QUEUE(.lease_ms = HOUR_MS, .max_attempts = row ? 2 : 1, .backoff_ms = PAT_OFF,
              .keep_done_ms = HOUR_MS);
    PUSH(S("a"));
    pat_worker *const worker = START(.on_job = hang, .on_lost = count_loss, .timeout_ms = 20);
    APP_UNTIL(lost == 1 && counts().leased == 0);
    if (row) /* The job still takes up the worker's only place. */
        EXPECT(reserve(1, 0).len > 0 && jobs.jobs[0].attempt == 2);
    else
        expect_timed_out(S("a"));
    pat_worker_explain(worker, hung, S("late"));
    EXPECT_STATUS(pat_worker_set_result(worker, hung, S("late"), NULL), PAT_OK);
    pat_worker_stop(worker, NULL, NULL);
    pat_worker_finish(worker, hung, PAT_JOB_DONE);
    app_drain();
    EXPECT(lost == 1 && state_of(S("a")) == (row ? PAT_STATE_LEASED : PAT_STATE_DEAD));
}

static pat_job_outcome overrun(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    pat_worker_explain(worker, job, S("ignored"));
    WAIT_UNTIL(!pat_worker_holds(worker, job));
    EXPECT(pat_worker_timed_out(worker, job));
    returned++;
    return PAT_JOB_DONE;
}

TEST(a_handler_sees_that_its_time_is_up_even_if_it_blocks_the_loop, .rows = 2, .threaded = true) {
    USE_QUEUE(.lease_ms = HOUR_MS, .max_attempts = 2, .backoff_ms = PAT_OFF);
    PUSH(S("a"));
    PUSH(S("b"));
    START(.on_job = overrun, .timeout_ms = 20, .concurrency = 2, .threads = row);
    APP_UNTIL(returned == 4 && counts().dead == 2);
    expect_timed_out(S("a"));
    expect_timed_out(S("b"));
}

static pat_job_outcome be_quick(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    EXPECT(!pat_worker_timed_out(worker, job) && pat_worker_holds(worker, job));
    return PAT_JOB_DONE;
}

TEST(a_job_within_its_time_is_done_and_leaves_no_timer, .rows = 2, .threaded = true) {
    push_many(100);
    START(.on_job = be_quick, .timeout_ms = HOUR_MS, .concurrency = 8, .threads = row);
    APP_UNTIL(is_drained());
    EXPECT_COUNTS(.dead = 0);
    const pat_worker_options bad = {.on_job = be_quick, .timeout_ms = -2};
    EXPECT_MENTIONS(MUST_REFUSE(pat_worker_start, app_client, queue, &bad), "timeout_ms");
}
