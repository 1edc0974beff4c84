/* Where a job goes when it is replaced, or has an order key, as time passes and the clock steps. */
#include "rig.h"

FIXTURE(stepped_setup, stepped_teardown)

static void finish_and_expect(pat_str next) {
    EXPECT(ASK(pat_queue_ack(queue, jobs.jobs[0].receipt, &answer)));
    EXPECT_STR(reserve(9, 0), next);
}

enum { WITH_A_KEY, REPLACING_NOTHING, REPLACING_A_JOB, WAYS };

TEST(a_delay_that_was_set_under_a_fast_clock_ends_on_time, .rows = WAYS) {
    if (row == REPLACING_A_JOB)
        PUSH(S("a"));
    set_clock(HOUR_MS);
    PUSH(S("a"), .delay_ms = 100, .replace = row != WITH_A_KEY,
         .order_key = row == WITH_A_KEY ? S("k") : S(""));
    set_clock(0);
    EXPECT_STR(reserve(1, PATIENCE_MS), S("a"));
}

TEST(a_job_whose_delay_has_ended_keeps_its_place_when_replaced) {
    PUSH(S("a"), .delay_ms = MINUTE_MS);
    set_clock(HOUR_MS);
    PUSH(S("b"));
    PUSH(S("a"), .replace = true);
    EXPECT_STR(reserve(9, 0), S("a b"));
}

TEST(a_running_job_that_is_replaced_runs_again_in_the_order_pushed, .rows = 2) {
    PUSH(S("a"), .order_key = S("k"));
    EXPECT_STR(reserve(9, 0), S("a"));
    if (row)
        PUSH(S("earlier"), .order_key = S("k"));
    PUSH(S("a"), .order_key = S("k"), .replace = true);
    PUSH(S("later"), .order_key = S("k"));
    if (row)
        finish_and_expect(S("earlier"));
    finish_and_expect(S("a"));
    finish_and_expect(S("later"));
    finish_and_expect(S(""));
}
