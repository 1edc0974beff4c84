/* A command that the ACL forbids leaves the queue as it was. */
#include "rig.h"

static server *redis;
static pat_client *limited;

static void setup(void) {
    redis = server_start(NULL);
    rig_setup();
    server_do(redis, "ACL SETUSER app on >secret ~mail:* &mail:* +@all -@dangerous");
    pat_client_options options = {.url = redis->url, .timeout_ms = PATIENCE_MS};
    client = MUST_MAKE(pat_client_new, &options);
    options.username = "app";
    options.password = "secret";
    limited = MUST_MAKE(pat_client_new, &options);
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(limited);
    pat_client_free(client);
    server_free(redis);
}

FIXTURE(setup, teardown)

static int64_t writes(void) {
    return server_info(redis, "rdb_changes_since_last_save");
}

TEST(a_user_without_zadd_pushes_and_nothing_is_written, .rows = 2) {
    const size_t count = row ? 30 : 1;
    pat_op ops[30];
    pat_error errors[30];
    server_do(redis, "ACL SETUSER app -zadd");
    for (size_t i = 0; i < count; i++)
        ops[i] = queue_push(queue, S("a"), NULL, NULL);
    EXPECT_STATUS(pat_run_all(limited, ops, count, errors), PAT_EAUTH);
    for (size_t i = 0; i < count; i++)
        EXPECT_MENTIONS(errors[i], "ZADD");
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);
    EXPECT(PUSH(S("a")));
}

TEST(a_producer_needs_no_command_that_deletes) {
    server_do(redis, "ACL SETUSER app -zrem -hdel");
    for (int i = 0; i < 40; i++)
        RUN_OK(limited, queue_push(queue, S("a"), NULL, NULL));
    EXPECT_COUNTS(.ready = 40);
}

static const char *const commands[] = {
    "zadd",   "zrem",          "hset",  "hdel", "zremrangebyrank",
    "zrange", "zrangebyscore", "hmget", "time", "zcard"};

/* Runs ops without one command. Each succeeds or is refused, and if all are refused nothing is
 * written. */
static void run_without(const char *command, pat_op *ops, size_t count, pat_error *errors) {
    server_do(redis, "ACL SETUSER app -%s", command);
    const int64_t before = writes();
    const pat_status status = pat_run_all(limited, ops, count, errors);
    for (size_t i = 0; i < count; i++)
        EXPECT(errors[i].status == PAT_OK || errors[i].status == PAT_EAUTH);
    EXPECT_INT(writes() > before, status != PAT_EAUTH);
    counts(); /* Fails if the keys disagree. */
}

/* It takes back a lease, buries a job, drops an older dead one, and leases what is left. */
TEST(a_reserve_with_everything_to_do_is_all_or_nothing, .rows = COUNT_OF(commands)) {
    USE_QUEUE(.lease_ms = 10, .max_attempts = 1, .max_dead = 1);
    push_many(3);
    reserve(2, 0);
    EXPECT(ASK(queue_reject(queue, jobs.jobs[0].receipt, S("no"), &answer)));
    PUSH(S("due"), .delay_ms = 20);
    WAIT_UNTIL(counts().ready == 2);
    pat_op op = queue_reserve(queue, 5, 0, NULL);
    pat_error error;
    run_without(commands[row], &op, 1, &error);
}

TEST(each_fused_outcome_is_all_or_nothing, .rows = 2 * COUNT_OF(commands)) {
    USE_QUEUE(.lease_ms = HOUR_MS, .max_dead = 1);
    push_many(5);
    reserve(5, 0);
    const size_t count = row % 2 ? 5 : 2;
    pat_op ops[5] = {queue_ack(queue, jobs.jobs[0].receipt, NULL),
                     queue_extend(queue, jobs.jobs[1].receipt, NULL)};
    for (size_t i = 2; i < count; i++)
        ops[i] = (i == 2 ? pat_queue_fail : pat_queue_reject)(queue, jobs.jobs[i].receipt, S("no"),
                                                              NULL);
    pat_error errors[5];
    run_without(commands[row / 2], ops, count, errors);
    for (size_t i = 0; i < count; i++) {
        const bool settled = i != 1 && errors[i].status == PAT_OK;
        EXPECT_INT(ASK(queue_extend(queue, jobs.jobs[i].receipt, &answer)), !settled);
    }
}

/* Acks alone go to ack.lua, and with the other outcomes to settle.lua. */
TEST(without_hdel_only_the_acks_of_held_jobs_fail, .rows = 2) {
    const size_t count = row ? 5 : 3;
    bool held[5];
    pat_op ops[5];
    pat_error errors[5];
    push_many(5);
    reserve(5, 0);
    EXPECT(ASK(queue_cancel(queue, jobs.jobs[1].id, &answer)));
    for (size_t i = 0; i < count; i++)
        ops[i] = i == 4 ? queue_give_back(queue, jobs.jobs[i].receipt, 0, &held[i])
                        : (i < 3 ? pat_queue_ack : pat_queue_extend)(queue, jobs.jobs[i].receipt,
                                                                     &held[i]);
    server_do(redis, "ACL SETUSER app -hdel");
    EXPECT_STATUS(pat_run_all(limited, ops, count, errors), PAT_EPARTIAL);
    for (size_t i = 0; i < count; i++) {
        EXPECT_STATUS(errors[i].status, i == 0 || i == 2 ? PAT_EAUTH : PAT_OK);
        EXPECT_INT(held[i], i >= 3);
    }
    EXPECT_MENTIONS(errors[2], "HDEL");
    EXPECT_COUNTS(.ready = row, .leased = 4 - row);
}
