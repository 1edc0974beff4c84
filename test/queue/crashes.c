/* Jobs that kill their workers, which are real processes here. */
#include "rig.h"
#include "support/app_loop.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void teardown(void) {
    app_close();
    rig_teardown();
}

DEPLOYMENT_FIXTURE(rig_setup, teardown)

static const pat_job *running[16];
static size_t started;

static pat_job_outcome finish_later(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    running[started++] = job;
    return PAT_JOB_LATER;
}

/* On the loop, outcomes are sent after all handlers of a batch, so the poison takes them along. */
static pat_job_outcome die_of_poison(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    if (strcmp(job->id.ptr, "poison") == 0)
        (void)raise(SIGKILL);
    return PAT_JOB_DONE;
}

static pid_t fork_worker(void) {
    const pid_t child = fork();
    EXPECT(child >= 0);
    if (child > 0)
        return child;
    app_open(db_options());
    MUST_MAKE(pat_worker_start, app_client, queue,
              &(pat_worker_options){.on_job = die_of_poison, .concurrency = 8});
    app_run_for(PATIENCE_MS);
    _exit(1);
}

static bool replace_if_dead(pid_t *worker) {
    if (waitpid(*worker, NULL, WNOHANG) == *worker)
        *worker = fork_worker();
    return true;
}

TEST(only_the_job_that_kills_its_worker_ends_up_dead, .rows = 3) {
    const int max_attempts = 2 + row;
    USE_QUEUE(.lease_ms = 400, .max_attempts = max_attempts);
    for (int i = 0; i < 8; i++)
        PUSH(pat_cstr(i == 3 * row ? "poison" : text("job%d", i)));
    pid_t worker = fork_worker();
    WAIT_UNTIL(replace_if_dead(&worker) && is_drained());
    EXPECT(kill(worker, SIGKILL) == 0 && waitpid(worker, NULL, 0) == worker);
    RUN_OK(db, pat_queue_list_dead(queue, 0, 9, &jobs));
    EXPECT_INT(jobs.count, 1);
    EXPECT_STR(jobs.jobs[0].id, S("poison"));
    EXPECT_INT(jobs.jobs[0].attempt, max_attempts);
}

/* Leaves three jobs whose leases have ended on their first attempt, and a worker that takes over.
 */
static pat_worker *take_over_from_a_crash(int max_attempts) {
    USE_QUEUE(.lease_ms = 10);
    PUSH(S("a"));
    PUSH(S("b"));
    PUSH(S("c"));
    reserve(3, 0);
    USE_QUEUE(.lease_ms = HOUR_MS, .max_attempts = max_attempts);
    app_open(db_options());
    return MUST_MAKE(pat_worker_start, app_client, queue,
                     &(pat_worker_options){.on_job = finish_later, .concurrency = 8});
}

TEST(after_one_crash_jobs_with_attempts_to_spare_run_together) {
    pat_worker *worker = take_over_from_a_crash(3);
    APP_UNTIL(started == 3);
    for (size_t i = 0; i < 3; i++)
        pat_worker_finish(worker, running[i], PAT_JOB_DONE);
}

TEST(suspects_run_one_by_one_and_hold_up_no_other_job) {
    pat_worker *worker = take_over_from_a_crash(2);
    APP_UNTIL(started == 1);
    PUSH(S("new"));
    APP_UNTIL(started == 2);
    EXPECT_STR(running[1]->id, S("new"));
    EXPECT_COUNTS(.ready = 2, .leased = 2);
    EXPECT(ASK(pat_queue_cancel(queue, S("b"), &answer)));
    pat_worker_finish(worker, running[0], PAT_JOB_DONE);
    APP_UNTIL(started == 3);
    EXPECT_STR(running[2]->id, S("c"));
    pat_worker_finish(worker, running[1], PAT_JOB_DONE);
    pat_worker_finish(worker, running[2], PAT_JOB_DONE);
    APP_UNTIL(is_drained());
}

TEST(a_plain_reserve_takes_suspects_last) {
    pat_worker *worker = take_over_from_a_crash(2);
    APP_UNTIL(started == 1);
    pat_worker_stop(worker, NULL, NULL);
    pat_worker_finish(worker, running[0], PAT_JOB_DONE);
    app_close();
    PUSH(S("new"));
    EXPECT_STR(reserve(9, 0), S("new b c"));
}
