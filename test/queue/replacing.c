/* Pushes that take the place of a job. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

TEST(the_newest_payload_and_delay_win) {
    EXPECT(REPLACE(S("one"), S("a")).added);
    EXPECT(REPLACE(S("two"), S("a"), .delay_ms = HOUR_MS).replaced);
    EXPECT_COUNTS(.delayed = 1);
    const int64_t began_ms = now_ms();
    EXPECT(REPLACE(S("three"), S("a"), .delay_ms = 30).replaced);
    EXPECT_STR(reserve(9, PATIENCE_MS), S("three"));
    EXPECT(now_ms() - began_ms >= 30);
    PUSH(S("b"), .delay_ms = HOUR_MS);
    REPLACE(S("now"), S("b"));
    EXPECT_STR(reserve(9, 0), S("now"));
}

TEST(a_ready_job_keeps_its_place_and_takes_the_new_priority) {
    PUSH(S("a"));
    PUSH(S("b"));
    PUSH(S("c"));
    REPLACE(S("A"), S("a"));
    REPLACE(S("C"), S("c"), .priority = 1);
    EXPECT_STR(reserve(9, 0), S("C A b"));
}

enum { ACKED, FAILED, REJECTED, GIVEN_BACK, EXPIRED, OUTCOMES };

TEST(a_running_job_runs_once_more_afterwards, .rows = 2 * OUTCOMES) {
    const int outcome = row / 2;
    USE_QUEUE(.lease_ms = outcome == EXPIRED ? 10 : HOUR_MS, .max_attempts = 1,
              .keep_done_ms = row % 2 ? HOUR_MS : 0);
    PUSH(S("a"));
    reserve(1, 0);
    EXPECT(REPLACE(S("two"), S("a")).replaced && REPLACE(S("three"), S("a")).replaced);
    EXPECT_COUNTS(.leased = 1);
    if (outcome != EXPIRED)
        EXPECT(ASK(outcome == ACKED        ? queue_ack(queue, RECEIPT, &answer)
                   : outcome == GIVEN_BACK ? queue_give_back(queue, RECEIPT, HOUR_MS, &answer)
                   : outcome == FAILED     ? queue_fail(queue, RECEIPT, S(""), &answer)
                                           : queue_reject(queue, RECEIPT, S(""), &answer)));
    EXPECT_STR(reserve(9, PATIENCE_MS), S("three"));
    EXPECT(jobs.jobs[0].attempt == 1 && counts().done == 0);
    ack_all();
    EXPECT_COUNTS(.dead = 0);
}

TEST(the_next_run_waits_for_its_delay_and_the_lease_can_be_extended) {
    PUSH(S("a"));
    PUSH(S("b"));
    reserve(2, 0);
    REPLACE(S("later"), S("a"), .delay_ms = HOUR_MS);
    EXPECT(ASK(queue_extend(queue, RECEIPT, &answer)));
    ack_all();
    EXPECT_COUNTS(.delayed = 1);
    EXPECT(ASK(queue_cancel(queue, S("a"), &answer)));
    EXPECT_COUNTS(.delayed = 0);
}

TEST(a_dead_or_finished_id_starts_anew, .rows = 2) {
    USE_QUEUE(.keep_done_ms = HOUR_MS);
    PUSH(S("a"));
    reserve(1, 0);
    EXPECT(ASK((row ? pat_queue_reject : pat_queue_complete)(queue, RECEIPT, S("text"), &answer)));
    EXPECT(!PUSH(S("a")) && REPLACE(S("again"), S("a")).added);
    EXPECT(state_of(S("a")) == PAT_STATE_READY && seen.attempts == 0 && counts().done == 0);
    EXPECT_STR(reserve(9, 0), S("again"));
    EXPECT_COUNTS(.leased = 1);
}

TEST(under_its_order_key_a_job_keeps_its_place_unless_it_is_running) {
    const pat_str ids[] = {S("a"), S("b"), S("c")}, order[] = {S("B"), S("c"), S("A2")};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        PUSH(ids[i], .order_key = S("k"));
    REPLACE(S("B"), S("b"), .order_key = S("k"));
    REPLACE(S("A"), S("a"), .order_key = S("k"));
    EXPECT_STR(reserve(9, 0), S("A"));
    REPLACE(S("A2"), S("a"), .order_key = S("k"));
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        ack_all();
        EXPECT_STR(reserve(9, 0), order[i]);
    }
}

TEST(a_job_can_change_its_order_key, .rows = 2) {
    PUSH(S("a"), .order_key = S("k"));
    PUSH(S("b"), .order_key = S("k"));
    PUSH(S("x"), .order_key = S("other"), .delay_ms = HOUR_MS);
    if (row)
        reserve(1, 0);
    REPLACE(S("A"), S("a"), .order_key = S("other"));
    if (row) {
        EXPECT_INT(counts().behind, 1);
        ack_all();
    }
    EXPECT_STR(reserve(9, 0), S("b"));
    EXPECT(ASK(queue_cancel(queue, S("x"), &answer)));
    EXPECT_STR(reserve(9, 0), S("A"));
}

TEST(a_replace_needs_an_id) {
    const pat_push_options options = {.replace = true};
    EXPECT_MENTIONS(RUN_FAILS(db, queue_push(queue, S("a"), &options, NULL), PAT_EINVAL), "id");
}
