/* A queue on a server whose clock steps. */
#include "rig.h"

FIXTURE(stepped_setup, stepped_teardown)

static void push_while_fast(pat_str id, int64_t delay_ms) {
    set_clock(HOUR_MS);
    PUSH(id, .delay_ms = delay_ms);
    set_clock(0);
}

static void expect_after_100_ms(int64_t began_ms, pat_str id) {
    EXPECT_STR(reserve(9, PATIENCE_MS), id);
    EXPECT(now_ms() - began_ms >= 100);
}

enum { BY_PUSH, BY_FUSED_PUSH, BY_GIVING_BACK, BY_FAILING, WAYS };

TEST(a_delay_after_a_push_under_a_fast_clock_is_exact, .rows = WAYS) {
    USE_QUEUE(.lease_ms = HOUR_MS, .backoff_ms = 200);
    push_while_fast(S("a"), 0);
    EXPECT_STR(reserve(1, 0), S("a"));
    const int64_t began_ms = now_ms();
    if (row == BY_PUSH) {
        PUSH(S("b"), .delay_ms = 100);
    } else if (row == BY_FUSED_PUSH) {
        const pat_push_options far = {.delay_ms = HOUR_MS}, soon = {.delay_ms = 100};
        pat_op ops[] = {pat_queue_push(queue, S("far"), &far, NULL),
                        pat_queue_push(queue, S("b"), &soon, NULL)};
        RUN_ALL_OK(client, ops, 2);
    } else {
        EXPECT(ASK(row == BY_FAILING ? pat_queue_fail(queue, RECEIPT, S(""), &answer)
                                     : pat_queue_give_back(queue, RECEIPT, 100, &answer)));
    }
    expect_after_100_ms(began_ms, row < BY_GIVING_BACK ? S("b") : S("a"));
}

TEST(a_job_that_was_delayed_under_a_fast_clock_is_found_among_many, .rows = 2) {
    enum { MANY = 1200 };
    static pat_op ops[MANY];
    for (size_t i = 0; row && i < MANY; i++)
        ops[i] =
            pat_queue_push(queue, S("far"), &(pat_push_options){.delay_ms = HOUR_MS / 2}, NULL);
    if (row)
        RUN_ALL_OK(client, ops, MANY);
    for (int time = 0; time < 2; time++) {
        const int64_t began_ms = now_ms();
        push_while_fast(S("a"), 100);
        expect_after_100_ms(began_ms, S("a"));
        EXPECT(ASK(pat_queue_ack(queue, RECEIPT, &answer)));
        EXPECT_STR(reserve(1, 0), S(""));
    }
    EXPECT_COUNTS(.delayed = row ? MANY : 0);
}

TEST(a_clock_that_was_slow_for_a_while_makes_no_job_early) {
    PUSH(S("a"), .delay_ms = HOUR_MS / 2);
    set_clock(-HOUR_MS);
    EXPECT_STR(reserve(1, 0), S(""));
    set_clock(0);
    EXPECT_STR(reserve(1, 0), S(""));
    EXPECT_COUNTS(.delayed = 1);
    set_clock(HOUR_MS / 2 + SECOND_MS);
    EXPECT_STR(reserve(1, 0), S("a"));
}

TEST(a_long_delay_of_a_job_from_the_future_is_not_cut_short) {
    push_while_fast(S("a"), 0);
    reserve(1, 0);
    EXPECT(ASK(pat_queue_give_back(queue, RECEIPT, HOUR_MS + 10, &answer)));
    server_do(stepped.server, "HDEL mail:queue{mail}:state scan");
    EXPECT_STR(reserve(1, 100), S(""));
}

TEST(jobs_keep_their_order_through_steps) {
    PUSH(S("a"));
    push_while_fast(S("b"), 0);
    PUSH(S("c"));
    set_clock(-HOUR_MS);
    PUSH(S("d"));
    set_clock(0);
    PUSH(S("e"), .delay_ms = 1);
    WAIT_UNTIL(counts().ready == 5);
    EXPECT_STR(reserve(9, 0), S("a b c d e"));
}

TEST(ages_and_times_of_death_follow_the_corrected_clock) {
    int64_t count;
    push_while_fast(S("a"), 0);
    PUSH(S("b"));
    WAIT_UNTIL(counts().oldest_ready_ms >= 30);
    reserve(2, 0);
    const int64_t pushed_ms = jobs.jobs[1].pushed_ms;
    EXPECT(ASK(pat_queue_reject(queue, RECEIPT, S(""), &answer)));
    EXPECT(ASK(pat_queue_reject(queue, jobs.jobs[1].receipt, S(""), &answer)));
    pat_jobs_clear(&jobs);
    RUN_OK(client, pat_queue_list_dead(queue, 0, 9, &jobs));
    EXPECT_BETWEEN(jobs.jobs[0].died_ms, pushed_ms, pushed_ms + MINUTE_MS);

    set_clock(10 * MINUTE_MS); /* Time passes, which a job that is retried has not waited. */
    EXPECT(ASK(pat_queue_retry(queue, S("b"), &answer)));
    WAIT_UNTIL(counts().oldest_ready_ms >= 30);
    EXPECT(counts().oldest_ready_ms < MINUTE_MS);

    EXPECT(ASK(pat_queue_cancel(queue, S("b"), &answer)));
    EXPECT_STR(reserve(1, 0), S(""));
    RUN_OK(client, pat_queue_purge_dead(queue, &count));
    EXPECT_INT(count, 1);
}

TEST(a_step_forward_ends_a_lease_and_its_receipt) {
    USE_QUEUE(.lease_ms = MINUTE_MS);
    PUSH(S("a"));
    reserve(1, 0);
    const pat_str stale = pat_cstr(text("%s", RECEIPT.ptr));
    set_clock(HOUR_MS);
    EXPECT_STR(reserve(1, 0), S("a"));
    set_clock(0);
    EXPECT(!ASK(pat_queue_ack(queue, stale, &answer)));
    EXPECT(ASK(pat_queue_ack(queue, RECEIPT, &answer)));
}
