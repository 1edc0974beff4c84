/* Jobs that share an order key. */
#include "rig.h"
#include "support/app_loop.h"

DEPLOYMENT_FIXTURE(worker_setup, worker_teardown)

static void push_three(void) {
    PUSH(S("a1"), .order_key = S("a"));
    PUSH(S("a2"), .order_key = S("a"));
    PUSH(S("b1"), .order_key = S("b"));
}

TEST(one_job_of_a_key_runs_at_a_time_and_nothing_is_left_afterwards) {
    push_three();
    PUSH(S("a3"), .order_key = S("a"), .priority = 9);
    PUSH(S("free"));
    EXPECT(counts().ready == 5 && counts().behind == 2 && state_of(S("a2")) == PAT_STATE_READY);
    EXPECT_STR(reserve(9, 0), S("a1 b1 free"));
    ack_all();
    EXPECT_STR(reserve(9, 0), S("a2"));
    ack_all();
    EXPECT_STR(reserve(9, 0), S("a3"));
    ack_all();
    EXPECT_STR(db_only_key("mail:"), S("mail:queue{mail}:state"));
}

TEST(any_bytes_are_a_key_of_their_own) {
    const pat_str keys[] = {S("a"), S("a\0"), S("a\xff"), S("{a}"), S("A"), S("\0")};
    for (size_t i = 0; i < 2 * COUNT_OF(keys); i++)
        PUSH(pat_cstr(text("%zx", i)), .order_key = keys[i / 2]);
    EXPECT_STR(reserve(99, 0), S("0 2 4 6 8 a"));
    const pat_push_options huge = {.order_key = {"", PAT_MAX_SUBJECT + 1}};
    EXPECT_MENTIONS(RUN_FAILS(db, queue_push(queue, S(""), &huge, NULL), PAT_EINVAL), "order_key");
}

enum { FAILED, GIVEN_BACK, DELAYED, EXPIRED, RETURNS };

TEST(a_job_that_comes_back_keeps_its_turn, .rows = RETURNS) {
    USE_QUEUE(.lease_ms = row == EXPIRED ? 10 : HOUR_MS, .backoff_ms = 20);
    push_three();
    EXPECT(ASK(queue_cancel(queue, S("b1"), &answer)));
    EXPECT_STR(reserve(9, 0), S("a1"));
    if (row == FAILED)
        EXPECT(ASK(queue_fail(queue, RECEIPT, S(""), &answer)));
    else if (row != EXPIRED)
        EXPECT(ASK(queue_give_back(queue, RECEIPT, row == DELAYED ? 20 : 0, &answer)));
    EXPECT_STR(reserve(9, PATIENCE_MS), S("a1"));
    ack_all();
    EXPECT_STR(reserve(9, 0), S("a2"));
}

enum { REJECTED, OUT_OF_ATTEMPTS, LAST_LEASE_ENDED, CANCELLED, ENDS };

TEST(a_job_that_ends_badly_lets_the_next_go, .rows = ENDS) {
    USE_QUEUE(.lease_ms = row == LAST_LEASE_ENDED ? 10 : HOUR_MS, .max_attempts = 1);
    PUSH(S("a1"), .order_key = S("a"));
    PUSH(S("a2"), .order_key = S("a"));
    reserve(9, 0);
    if (row == CANCELLED)
        EXPECT(ASK(queue_cancel(queue, S("a1"), &answer)));
    else if (row != LAST_LEASE_ENDED)
        EXPECT(ASK((row == REJECTED ? pat_queue_reject : pat_queue_fail)(queue, RECEIPT, S("no"),
                                                                         &answer)));
    EXPECT_STR(reserve(9, PATIENCE_MS), S("a2"));
    EXPECT_INT(state_of(S("a1")), row == CANCELLED ? PAT_STATE_UNKNOWN : PAT_STATE_DEAD);
    if (row == REJECTED)
        EXPECT_STR(seen.reason, S("no"));
}

TEST(a_retried_job_joins_the_end_of_its_line, .rows = 2) {
    push_three();
    EXPECT(ASK(queue_cancel(queue, S("b1"), &answer)));
    PUSH(S("a3"), .order_key = S("a"));
    reserve(1, 0);
    EXPECT(ASK(queue_reject(queue, RECEIPT, S("no"), &answer)));
    RUN_OK(db, row ? queue_retry_dead(queue, NULL) : queue_retry(queue, S("a1"), NULL));
    const pat_str order[] = {S("a2"), S("a3"), S("a1")};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        EXPECT_STR(reserve(9, 0), order[i]);
        ack_all();
    }
}

TEST(a_delay_counts_from_the_push_and_holds_up_the_key) {
    push_three();
    PUSH(S("b2"), .order_key = S("b"), .delay_ms = HOUR_MS);
    PUSH(S("b3"), .order_key = S("b"));
    EXPECT(ASK(queue_cancel(queue, S("a2"), &answer)) && state_of(S("b2")) == PAT_STATE_DELAYED);
    EXPECT_STR(reserve(9, 0), S("a1 b1"));
    ack_all();
    EXPECT_STR(reserve(9, 0), S(""));
    EXPECT_COUNTS(.ready = 1, .delayed = 1);
}

static int64_t commands_so_far(void) {
    const char *const names[] = {"evalsha", "hmget",       "hset", "zadd",
                                 "zrange",  "zrangebylex", "zrem"};
    int64_t calls = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        calls += db_calls(names[i]);
    return calls;
}

static int64_t commands_to_work_two(pat_str expected) {
    const int64_t before = commands_so_far();
    EXPECT_STR(reserve(9, 0), expected);
    ack_all();
    return commands_so_far() - before;
}

TEST(a_long_line_holds_up_no_other_key_and_costs_nothing_extra) {
    enum { LONG = 5000 };
    static pat_op ops[LONG];
    const pat_push_options hot = {.order_key = S("hot")};
    int64_t commands[3];
    for (size_t round = 0; round < COUNT_OF(commands); round++) {
        const size_t count = round < 2 ? 30 : LONG;
        for (size_t i = 0; i < count; i++)
            ops[i] = queue_push(queue, S("hot"), &hot, NULL);
        RUN_ALL_OK(db, ops, count);
        PUSH(S("cold"), .order_key = S("cold"));
        commands[round] = commands_to_work_two(S("hot cold"));
    }
    EXPECT_INT(commands[2], commands[1]); /* The first round also loads the scripts. */
    PUSH(S("cold"), .order_key = S("cold"));
    EXPECT_STR(reserve(1, 0), S("hot"));
    ack_all();
    EXPECT_STR(reserve(1, 0), S("cold"));
}

/* What release 1.0 does to acknowledge. */
TEST(a_key_is_not_stuck_after_an_older_process_removed_its_job) {
    const server *owner = db_owner(S("mail:queue{mail}"));
    PUSH(S("a1"), .order_key = S("a"));
    reserve(1, 0);
    server_do(owner, "ZREM mail:queue{mail}:leased a1");
    server_do(owner, "HDEL mail:queue{mail}:records a1");
    server_do(owner, "HDEL mail:queue{mail}:payloads a1");
    PUSH(S("a2"), .order_key = S("a"));
    EXPECT_STR(reserve(1, 0), S("a2"));
}

enum { KEYS = 40, EACH = 25 };
static _Atomic int running[KEYS], next_of[KEYS], done;

static pat_job_outcome check_turn(pat_worker *worker, const pat_job *job, void *arg) {
    const int key = (unsigned char)job->payload.ptr[0], number = (unsigned char)job->payload.ptr[1];
    const bool fails = number % 7 == 3 && job->attempt == 1;
    (void)worker, (void)arg;
    EXPECT(running[key]++ == 0 && next_of[key] == number);
    next_of[key] += !fails;
    done += !fails;
    running[key]--;
    return fails ? PAT_JOB_FAILED : PAT_JOB_DONE;
}

TEST(workers_keep_each_keys_order_across_retries, .rows = 2, .threaded = true) {
    static pat_op ops[KEYS * EACH];
    USE_QUEUE(.backoff_ms = 2);
    START(.on_job = check_turn, .concurrency = 36, .threads = row);
    START(.on_job = check_turn, .concurrency = 3, .threads = row);
    for (int i = 0; i < KEYS * EACH; i++) {
        const char payload[] = {(char)(i % KEYS), (char)(i / KEYS)};
        ops[i] = queue_push(queue, (pat_str){payload, 2},
                            &(pat_push_options){.order_key = {payload, 1}}, NULL);
    }
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    while (done < KEYS * EACH)
        app_turn();
    APP_UNTIL(is_drained());
}
