/* The pause and the rate, on every topology. passing_time.c has the rate's windows. */
#include "rig.h"
#include "support/app_loop.h"

DEPLOYMENT_FIXTURE(worker_setup, worker_teardown)

static int started;

static pat_job_outcome count_first_attempt(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    EXPECT_INT(job->attempt, 1);
    started++;
    return PAT_JOB_DONE;
}

TEST(paused_workers_sleep_until_the_queue_resumes) {
    RUN_OK(db, pat_queue_pause(queue));
    RUN_OK(db, pat_queue_pause(queue));
    START(.on_job = count_first_attempt);
    START(.on_job = count_first_attempt, .concurrency = 4);
    PUSH(S("due"), .delay_ms = 1);
    push_many(5);
    WAIT_UNTIL(falls_silent() && db_calls("ssubscribe") > 0);
    const int64_t messages = db_calls("spublish");
    push_many(1);
    EXPECT(db_calls("spublish") == messages && started == 0 && counts().paused);
    EXPECT_STR(reserve(9, 0), S(""));
    RUN_OK(db, pat_queue_resume(queue));
    APP_UNTIL(started == 7 && is_drained());
    RUN_OK(db, pat_queue_resume(queue));
    EXPECT(!counts().paused);
    EXPECT_STR(db_only_key("mail:"), S("mail:queue{mail}:state"));
}

TEST(in_a_pause_running_jobs_end_and_lost_ones_come_back) {
    USE_QUEUE(.lease_ms = 10);
    push_many(2);
    reserve(2, 0);
    RUN_OK(db, pat_queue_pause(queue));
    EXPECT(ASK(queue_ack(queue, RECEIPT, &answer)));
    WAIT_UNTIL(reserve(1, 20).len == 0 && counts().leased == 0);
    EXPECT_COUNTS(.ready = 1);
}

TEST(a_pause_outlasts_a_clear_and_works_on_a_full_server) {
    db_set_full(true);
    RUN_OK(db, pat_queue_pause(queue));
    RUN_OK(db, queue_clear(queue));
    EXPECT(counts().paused);
    RUN_OK(db, pat_queue_resume(queue));
    EXPECT(!counts().paused);
}

TEST(workers_share_the_rate_and_sleep_when_it_is_used_up) {
    USE_QUEUE(.rate_limit = 5, .rate_window_ms = HOUR_MS);
    push_many(20);
    START(.on_job = count_first_attempt, .concurrency = 2);
    START(.on_job = count_first_attempt, .concurrency = 8);
    WAIT_UNTIL(falls_silent() && started >= 5 && counts().leased == 0);
    EXPECT_COUNTS(.ready = 15);
    EXPECT_BETWEEN(db_ttl_ms(S("mail:queue{mail}:starts")), HOUR_MS / 2, HOUR_MS + 1);
}

TEST(held_back_workers_wake_for_each_window) {
    USE_QUEUE(.rate_limit = 4, .rate_window_ms = 40);
    push_many(13);
    const int64_t began_ms = now_ms();
    START(.on_job = count_first_attempt, .concurrency = 3);
    APP_UNTIL(started == 13);
    EXPECT(now_ms() - began_ms >= 120);
}

TEST(fused_reserves_share_what_the_rate_allows) {
    pat_jobs taken[4];
    pat_op ops[4];
    USE_QUEUE(.rate_limit = 5, .rate_window_ms = HOUR_MS);
    push_many(20);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = queue_reserve(queue, 2, 0, &taken[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(taken[1].count == 2 && taken[2].count == 1 && taken[3].count == 0);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        pat_jobs_clear(&taken[i]);
}

TEST(bad_options_are_named) {
    const struct {
        pat_queue_options options;
        const char *named;
    } cases[] = {{{.name = "q", .rate_limit = 5}, "set rate_window_ms"},
                 {{.name = "q", .rate_window_ms = 5}, "set rate_limit"},
                 {{.name = "q", .rate_limit = -2, .rate_window_ms = 5}, "rate_limit"},
                 {{.name = "q", .rate_limit = 5, .rate_window_ms = -5}, "rate_window_ms"},
                 {{.name = "q", .keep_done_ms = -2}, "keep_done_ms"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_queue_new, &cases[i].options), cases[i].named);
    USE_QUEUE(.rate_limit = PAT_OFF, .rate_window_ms = HOUR_MS, .keep_done_ms = PAT_OFF);
    push_many(3);
    reserve(3, 0);
    ack_all();
    EXPECT(jobs.count == 3 && counts().done == 0);
}
