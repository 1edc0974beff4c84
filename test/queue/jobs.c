/* A job's way through the queue. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_str kept_receipt(void) {
    return pat_cstr(text("%s", RECEIPT.ptr));
}

TEST(a_job_is_pushed_reserved_and_acknowledged) {
    pat_pushed pushed;
    RUN_OK(db, queue_push(queue, S("a\0\xff"), NULL, &pushed));
    EXPECT(pushed.added && strlen(pushed.id) >= 20);
    EXPECT_COUNTS(.ready = 1);
    reserve(5, 0);
    EXPECT(jobs.count == 1 && jobs.jobs[0].attempt == 1 && jobs.valid_ms > HOUR_MS / 2);
    EXPECT_STR(jobs.jobs[0].payload, S("a\0\xff"));
    EXPECT_STR(jobs.jobs[0].id, pat_cstr(pushed.id));
    EXPECT_COUNTS(.leased = 1);
    EXPECT(ASK(queue_ack(queue, RECEIPT, &answer)) && !ASK(queue_ack(queue, RECEIPT, &answer)));
    EXPECT_COUNTS(0);
    EXPECT_INT(db_keys("").count, 1);
}

TEST(higher_priority_goes_first_then_the_earlier) {
    PUSH(S("z"));
    PUSH(S("y"), .priority = 1);
    PUSH(S("a"));
    PUSH(S("top"), .priority = 255);
    PUSH(S("b"), .priority = 1);
    EXPECT_STR(reserve(4, 0), S("top y b z"));
    EXPECT_INT(jobs.jobs[0].priority, 255);
}

TEST(a_large_batch_keeps_its_order_on_a_few_keys) {
    push_many(PAT_MAX_BATCH);
    EXPECT(db_calls("evalsha") < PAT_MAX_BATCH / 50 && db_keys("").count == 4);
    reserve(PAT_MAX_BATCH, 0);
    EXPECT_INT(jobs.count, PAT_MAX_BATCH);
    for (size_t i = 0; i < jobs.count; i++)
        EXPECT_STR(jobs.jobs[i].payload, ((pat_str){(const char *)&i, sizeof i}));
}

TEST(an_id_is_taken_while_its_job_exists) {
    pat_pushed twins[2];
    const pat_push_options once = {.id = S("once")};
    pat_op both[] = {queue_push(queue, S("first"), &once, &twins[0]),
                     queue_push(queue, S("second"), &once, &twins[1])};
    RUN_ALL_OK(db, both, 2);
    EXPECT(twins[0].added && !twins[1].added && !PUSH(S("once")));
    EXPECT_STR(reserve(5, 0), S("first"));
    EXPECT(!PUSH(S("once")) && ASK(queue_ack(queue, RECEIPT, &answer)) && PUSH(S("once")));
}

TEST(a_waiter_gets_a_delayed_job_when_it_is_due) {
    const int64_t began_ms = now_ms();
    PUSH(S("far"), .delay_ms = HOUR_MS);
    PUSH(S("soon"), .delay_ms = 150);
    EXPECT_STR(reserve(5, PATIENCE_MS), S("soon"));
    EXPECT(now_ms() - began_ms >= 150 && db_calls("evalsha") <= 6);
    EXPECT_STR(reserve(5, 20), S(""));
    EXPECT_COUNTS(.delayed = 1, .leased = 1);
}

TEST(the_age_is_that_of_the_oldest_ready_job_of_any_priority) {
    EXPECT_INT(counts().oldest_ready_ms, 0);
    PUSH(S("old"), .delay_ms = 1);
    WAIT_UNTIL(counts().ready == 1 && counts().oldest_ready_ms >= 30);
    PUSH(S("urgent"), .priority = 9);
    EXPECT_STR(reserve(1, 0), S("urgent"));
    PUSH(S("new"), .priority = 9);
    EXPECT(counts().oldest_ready_ms >= 30);
}

TEST(a_job_that_kills_its_worker_ends_up_dead) {
    pat_str receipt = {0};
    USE_QUEUE(.lease_ms = 20, .max_attempts = 3);
    PUSH(S("poison"));
    for (int attempt = 1; attempt <= 3; attempt++) {
        EXPECT_STR(reserve(1, PATIENCE_MS), S("poison"));
        EXPECT(jobs.jobs[0].attempt == attempt && !ASK(queue_ack(queue, receipt, &answer)));
        receipt = kept_receipt();
    }
    EXPECT_STR(reserve(1, 60), S(""));
    EXPECT(!ASK(queue_ack(queue, receipt, &answer)));
    EXPECT_COUNTS(.dead = 1);
    RUN_OK(db, queue_list_dead(queue, 0, 9, &jobs));
    EXPECT(jobs.total == 1 && jobs.jobs[0].attempt == 3 &&
           strstr(jobs.jobs[0].reason.ptr, "lease"));
}

TEST(a_live_job_is_found_behind_many_that_die) {
    USE_QUEUE(.lease_ms = 200, .max_attempts = 2);
    push_many(1200);
    for (int taken = 0; taken < 2400; taken += (int)jobs.count)
        reserve(1200, PATIENCE_MS);
    PUSH(S("live"));
    WAIT_UNTIL(reserve(1, 0).len > 0);
    sleep_ms(210);
    EXPECT_STR(reserve(1, 0), S("live"));
    EXPECT_COUNTS(.leased = 1, .dead = 1200);
}

static int64_t delay_left_ms(void) {
    const pat_str key = db_only_key("mail:queue{mail}:delayed");
    return server_integer(db_owner(key), "EVAL %s 1 %s",
                          "return redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2] / 1000 - "
                          "redis.call('TIME')[1] * 1000",
                          key.ptr);
}

TEST(the_back_off_doubles_up_to_its_cap, .rows = 4) {
    const int64_t full_ms[] = {HOUR_MS, 2 * HOUR_MS, 4 * HOUR_MS, 5 * HOUR_MS};
    USE_QUEUE(.backoff_ms = PAT_OFF);
    PUSH(S("flaky"));
    for (int failure = 0; failure <= row; failure++) {
        if (failure == row)
            USE_QUEUE(.backoff_ms = HOUR_MS, .max_backoff_ms = 5 * HOUR_MS);
        EXPECT_STR(reserve(1, 0), S("flaky"));
        EXPECT(ASK(queue_fail(queue, RECEIPT, S("no"), &answer)));
    }
    EXPECT_BETWEEN(delay_left_ms(), full_ms[row] / 2 - MINUTE_MS, full_ms[row] + SECOND_MS);
}

TEST(giving_back_keeps_the_place_and_the_attempt) {
    PUSH(S("a"));
    PUSH(S("b"));
    reserve(1, 0);
    EXPECT(ASK(queue_give_back(queue, RECEIPT, 0, &answer)));
    EXPECT(!ASK(queue_extend(queue, RECEIPT, &answer)));
    EXPECT_STR(reserve(1, 0), S("a"));
    EXPECT(jobs.jobs[0].attempt == 1 && ASK(queue_give_back(queue, RECEIPT, HOUR_MS, &answer)));
    EXPECT_COUNTS(.ready = 1, .delayed = 1);
}

TEST(an_extended_lease_is_not_taken_back) {
    USE_QUEUE(.lease_ms = 10);
    PUSH(S("slow"));
    reserve(1, 0);
    USE_QUEUE(.lease_ms = HOUR_MS);
    EXPECT(ASK(queue_extend(queue, RECEIPT, &answer)));
    EXPECT_STR(reserve(1, 40), S(""));
}

TEST(a_receipt_works_once_within_a_batch) {
    bool held[4];
    PUSH(S("a"));
    reserve(1, 0);
    pat_op ops[] = {queue_ack(queue, S("junk"), &held[0]), queue_extend(queue, RECEIPT, &held[1]),
                    queue_fail(queue, RECEIPT, S(""), &held[2]),
                    queue_ack(queue, RECEIPT, &held[3])};
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(!held[0] && held[1] && held[2] && !held[3]);
    EXPECT(counts().delayed + counts().ready == 1);
}

TEST(a_job_in_any_state_can_be_cancelled) {
    const pat_str ids[] = {S("dead"), S("leased"), S("ready"), S("delayed")};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        PUSH(ids[i], .delay_ms = i == 3 ? HOUR_MS : 0);
    reserve(2, 0);
    EXPECT(ASK(queue_reject(queue, RECEIPT, S("never"), &answer)));
    EXPECT_COUNTS(.ready = 1, .delayed = 1, .leased = 1, .dead = 1);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        EXPECT(ASK(queue_cancel(queue, ids[i], &answer)) &&
               !ASK(queue_cancel(queue, ids[i], &answer)));
    EXPECT(!ASK(queue_ack(queue, jobs.jobs[1].receipt, &answer)));
    EXPECT_COUNTS(0);
}

static void fail_all(size_t count) {
    reserve(count, 0);
    pat_op *ops = allocate(count * sizeof *ops);
    for (size_t i = 0; i < count; i++)
        ops[i] = queue_fail(queue, jobs.jobs[i].receipt, S("bad\0news"), NULL);
    RUN_ALL_OK(db, ops, count);
    free(ops);
    pat_jobs_clear(&jobs);
}

TEST(dead_jobs_are_capped_listed_retried_and_purged) {
    int64_t count;
    const size_t eleventh = 10;
    USE_QUEUE(.max_attempts = 1, .max_dead = 450);
    push_many(459);
    fail_all(459);
    RUN_OK(db, queue_list_dead(queue, 1, 2, &jobs));
    EXPECT(jobs.total == 450 && jobs.count == 2 && jobs.jobs[0].died_ms >= jobs.jobs[0].pushed_ms);
    EXPECT_STR(jobs.jobs[0].payload, ((pat_str){(const char *)&eleventh, sizeof eleventh}));
    EXPECT_STR(jobs.jobs[0].reason, S("bad\0news"));
    EXPECT(ASK(queue_retry(queue, jobs.jobs[0].id, &answer)));
    EXPECT(!ASK(queue_retry(queue, jobs.jobs[0].id, &answer)));
    RUN_OK(db, queue_retry_dead(queue, &count));
    EXPECT_INT(count, 449);
    reserve(1, 0);
    EXPECT_INT(jobs.jobs[0].attempt, 1);
    fail_all(400);
    RUN_OK(db, queue_purge_dead(queue, &count));
    EXPECT_INT(count, 400);
    EXPECT_COUNTS(.ready = 49, .leased = 1);
}

TEST(payloads_have_a_limit_and_so_has_a_reply) {
    enum { MEGABYTE = 1 << 20 };
    char *large = allocate(MEGABYTE + 1);
    EXPECT_MENTIONS(
        RUN_FAILS(db, queue_push(queue, (pat_str){large, MEGABYTE + 1}, NULL, NULL), PAT_EINVAL),
        "max_payload");
    for (int i = 0; i < 17; i++)
        RUN_OK(db, queue_push(queue, (pat_str){large, MEGABYTE}, NULL, NULL));
    reserve(20, 0);
    EXPECT(jobs.count == 16 && jobs.jobs[15].payload.len == MEGABYTE);
    EXPECT_COUNTS(.ready = 1, .leased = 16);
    free(large);
}

TEST(a_full_server_refuses_pushes_and_is_drained) {
    push_many(2);
    db_set_full(true);
    RUN_FAILS(db, queue_push(queue, S("more"), NULL, NULL), PAT_EFULL);
    reserve(2, 0);
    EXPECT(ASK(queue_extend(queue, RECEIPT, &answer)) && ASK(queue_ack(queue, RECEIPT, &answer)));
    EXPECT(ASK(queue_fail(queue, jobs.jobs[1].receipt, S("no"), &answer)));
}

TEST(a_missing_or_foreign_key_is_an_error_until_the_queue_is_cleared, .rows = 2) {
    const pat_str key = S("mail:queue{mail}:payloads");
    PUSH(S("a"));
    server_do(db_owner(key), row ? "SET %s words" : "DEL %s", key.ptr);
    RUN_FAILS(db, queue_push(queue, S("b"), NULL, NULL), PAT_EDATA);
    RUN_FAILS(db, queue_reserve(queue, 1, 0, NULL), PAT_EDATA);
    RUN_OK(db, queue_clear(queue));
    EXPECT(db_keys("").count == 0 && PUSH(S("a")));
}

TEST(bad_options_and_arguments_are_refused) {
    static const char long_id[PAT_MAX_JOB_ID + 1];
    const pat_push_options bad[] = {{.priority = 256},
                                    {.priority = -1},
                                    {.delay_ms = -1},
                                    {.id = {long_id, sizeof long_id}},
                                    {.reserved = {1}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        RUN_FAILS(db, queue_push(queue, S("a"), &bad[i], NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_reserve(queue, 0, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_reserve(queue, SIZE_MAX, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_reserve(queue, 1, -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_fail(NULL, S("a"), S("b"), NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_fail(queue, (pat_str){NULL, 3}, S("b"), NULL), PAT_EINVAL);
    RUN_FAILS(db, queue_give_back(queue, S("a"), -1, NULL), PAT_EINVAL);
    MUST_REFUSE(pat_queue_new, &(pat_queue_options){.name = "a", .lease_ms = -1});
    MUST_REFUSE(pat_queue_new, &(pat_queue_options){.name = "a", .max_attempts = -2});
    MUST_REFUSE(pat_queue_new, &(pat_queue_options){0});
    EXPECT_INT(db_keys("").count, 0);
}
