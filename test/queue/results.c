/* Looking jobs up, waiting for them, and keeping their results. */
#include "rig.h"
#include "support/app_loop.h"

DEPLOYMENT_FIXTURE(worker_setup, worker_teardown)

TEST(status_follows_a_job_through_its_states) {
    USE_QUEUE(.keep_done_ms = HOUR_MS);
    EXPECT_INT(state_of(S("a")), PAT_STATE_UNKNOWN);
    EXPECT_ZEROED(seen);
    PUSH(S("a"));
    PUSH(S("b"));
    PUSH(S("later"), .delay_ms = HOUR_MS);
    EXPECT(state_of(S("later")) == PAT_STATE_DELAYED && state_of(S("a")) == PAT_STATE_READY);
    reserve(2, 0);
    EXPECT(state_of(S("a")) == PAT_STATE_LEASED && seen.attempts == 1 && seen.ended_ms == 0);
    EXPECT(ASK(pat_queue_complete(queue, RECEIPT, S("4\0two"), &answer)));
    EXPECT(!ASK(pat_queue_complete(queue, RECEIPT, S("stale"), &answer)));
    EXPECT(state_of(S("a")) == PAT_STATE_DONE && seen.attempts == 1 && counts().done == 1);
    EXPECT_STR(seen.result, S("4\0two"));
    EXPECT_STR(seen.reason, S(""));
    EXPECT(seen.pushed_ms == jobs.jobs[0].pushed_ms && seen.ended_ms >= seen.pushed_ms);
    EXPECT(ASK(queue_reject(queue, jobs.jobs[1].receipt, S("no"), &answer)));
    EXPECT_INT(state_of(S("b")), PAT_STATE_DEAD);
    EXPECT_STR(seen.reason, S("no"));
    EXPECT_STR(seen.result, S(""));
    PUSH(S("soon"), .delay_ms = 1);
    WAIT_UNTIL(state_of(S("soon")) == PAT_STATE_READY);
}

TEST(a_finished_id_is_not_pushed_again_by_any_handle_until_it_is_removed, .rows = 2) {
    USE_QUEUE(.keep_done_ms = HOUR_MS);
    PUSH(S("a"));
    reserve(1, 0);
    ack_all();
    USE_QUEUE(.lease_ms = HOUR_MS);
    const pat_push_options same = {.id = S("a")};
    pat_op fused[] = {queue_push(queue, S(""), &same, NULL), queue_push(queue, S(""), &same, NULL)};
    RUN_ALL_OK(db, fused, COUNT_OF(fused));
    EXPECT(!PUSH(S("a")) && !PUSH(S("a"), .order_key = S("k")) && is_drained());
    RUN_OK(db, row ? queue_clear(queue) : queue_cancel(queue, S("a"), NULL));
    EXPECT(state_of(S("a")) == PAT_STATE_UNKNOWN && PUSH(S("a")));
}

TEST(without_keep_done_ms_nothing_is_kept) {
    PUSH(S("a"));
    reserve(1, 0);
    EXPECT(ASK(pat_queue_complete(queue, RECEIPT, S("result"), &answer)));
    EXPECT_INT(state_of(S("a")), PAT_STATE_UNKNOWN);
    EXPECT_STR(db_only_key("mail:"), S("mail:queue{mail}:state"));
}

TEST(a_result_is_limited_by_max_payload_alone) {
    static const char large[200000];
    USE_QUEUE(.keep_done_ms = HOUR_MS, .max_payload = sizeof large - 1);
    PUSH(S("a"));
    reserve(1, 0);
    const pat_op op = pat_queue_complete(queue, RECEIPT, (pat_str){large, sizeof large}, NULL);
    EXPECT_MENTIONS(RUN_FAILS(db, op, PAT_EINVAL), "max_payload");
    EXPECT(ASK(pat_queue_complete(queue, RECEIPT, (pat_str){large, sizeof large - 1}, &answer)));
    EXPECT(state_of(S("a")) == PAT_STATE_DONE && seen.result.len == sizeof large - 1);
}

TEST(an_idle_queue_keeps_no_result_for_ever) {
    USE_QUEUE(.keep_done_ms = 20);
    PUSH(S("a"));
    reserve(1, 0);
    ack_all();
    WAIT_UNTIL(db_keys("mail:").count == 1);
    EXPECT(state_of(S("a")) == PAT_STATE_UNKNOWN && PUSH(S("a")));
}

static int ended;

static void count_end(const pat_error *outcome, void *arg) {
    (void)arg;
    EXPECT_OUTCOME(*outcome, PAT_OK);
    ended++;
}

static void await(pat_str id, pat_job_status *out) {
    EXPECT(pat_start(app_client, pat_queue_status(queue, id, HOUR_MS, out), count_end, NULL) != 0);
}

enum { COMPLETED, ACKED_AND_NOT_KEPT, REJECTED, CANCELLED, ENDS };

TEST(a_wait_is_silent_until_the_job_ends, .rows = ENDS) {
    const pat_job_state states[] = {PAT_STATE_DONE, PAT_STATE_UNKNOWN, PAT_STATE_DEAD,
                                    PAT_STATE_UNKNOWN};
    const pat_str id = S("a{b}c");
    USE_QUEUE(.keep_done_ms = row == ACKED_AND_NOT_KEPT ? 0 : HOUR_MS, .backoff_ms = PAT_OFF);
    PUSH(id);
    PUSH(S("other"));
    await(id, &seen);
    WAIT_UNTIL(falls_silent() && db_calls("ssubscribe") == 1);
    reserve(1, 0);
    EXPECT(ASK(queue_fail(queue, RECEIPT, S(""), &answer)));
    EXPECT_STR(reserve(2, 0), S("other a{b}c"));
    EXPECT(app_turns() && ended == 0);
    if (row == CANCELLED)
        EXPECT(ASK(queue_cancel(queue, id, &answer)));
    else if (row == REJECTED)
        EXPECT(ASK(queue_reject(queue, jobs.jobs[1].receipt, S("no"), &answer)));
    else
        ack_all();
    APP_UNTIL(ended == 1);
    EXPECT_INT(seen.state, states[row]);
    if (row == REJECTED)
        EXPECT_STR(seen.reason, S("no"));
}

TEST(a_wait_that_runs_out_tells_where_the_job_is) {
    PUSH(S("a"));
    const int64_t began_ms = now_ms();
    RUN_OK(db, pat_queue_status(queue, S("a"), 30, &seen));
    EXPECT(seen.state == PAT_STATE_READY && now_ms() - began_ms >= 29);
    EXPECT_STR(reserve(1, 0), S("a"));
    EXPECT_STR(jobs.jobs[0].reason, S(""));
    RUN_OK(db, pat_queue_status(queue, S("unknown"), HOUR_MS, NULL));
    RUN_FAILS(db, pat_queue_status(queue, S("a"), -1, NULL), PAT_EINVAL);
}

static pat_job_outcome echo(pat_worker *worker, const pat_job *job, void *arg) {
    pat_error err;
    (void)arg;
    EXPECT_STATUS(pat_worker_set_result(worker, job, S("replaced"), NULL), PAT_OK);
    EXPECT_STATUS(pat_worker_set_result(worker, job, job->payload, &err), PAT_OK);
    EXPECT_STATUS(pat_worker_set_result(worker, job, S("far too long"), &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "max_payload");
    return PAT_JOB_DONE;
}

TEST(each_of_many_waiters_gets_its_handlers_result, .rows = 2, .threaded = true) {
    enum { JOBS = 50, WAITERS = 4 * JOBS };
    static pat_job_status results[WAITERS];
    USE_QUEUE(.keep_done_ms = HOUR_MS, .max_payload = 8);
    for (int i = 0; i < WAITERS; i++) {
        PUSH(pat_cstr(text("%d", i % JOBS)));
        await(pat_cstr(text("%d", i % JOBS)), &results[i]);
    }
    APP_UNTIL(db_calls("ssubscribe") > 0);
    START(.on_job = echo, .concurrency = 8, .threads = row);
    APP_UNTIL(ended == WAITERS);
    for (int i = 0; i < WAITERS; i++) {
        EXPECT_STR(results[i].result, pat_cstr(text("%d", i % JOBS)));
        pat_job_status_clear(&results[i]);
    }
}
