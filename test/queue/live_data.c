/* A queue while keys disappear, options change and callers crowd on it. */
#include "rig.h"
#include "support/app_loop.h"

static void teardown(void) {
    app_close();
    rig_teardown();
}

DEPLOYMENT_FIXTURE(rig_setup, teardown)

static server *owner(void) {
    return db_owner(S("mail:queue{mail}"));
}

static void delete_key(const char *role) {
    EXPECT_INT(server_integer(owner(), "DEL mail:queue{mail}:%s", role), 1);
}

/* Afterwards jobs holds the leased one. */
static void put_a_job_in_each_state(void) {
    PUSH(S("dead"));
    reserve(1, 0);
    EXPECT(ASK(pat_queue_reject(queue, RECEIPT, S(""), &answer)));
    PUSH(S("leased"));
    reserve(1, 0);
    PUSH(S("delayed"), .delay_ms = HOUR_MS);
    PUSH(S("ready"));
}

static const char *const roles[] = {"records", "payloads", "ready", "delayed", "leased", "dead"};

TEST(every_operation_reports_a_lost_key_and_writes_nothing, .rows = COUNT_OF(roles)) {
    put_a_job_in_each_state();
    delete_key(roles[row]);
    const int64_t changes = server_info(owner(), "rdb_changes_since_last_save");
    pat_op ops[] = {pat_queue_push(queue, S("new"), NULL, NULL),
                    pat_queue_push(queue, S("new"), &(pat_push_options){.id = S("leased")}, NULL),
                    pat_queue_reserve(queue, 1, PATIENCE_MS, NULL),
                    pat_queue_ack(queue, RECEIPT, NULL),
                    pat_queue_extend(queue, RECEIPT, NULL),
                    pat_queue_fail(queue, RECEIPT, S(""), NULL),
                    pat_queue_cancel(queue, S("ready"), NULL),
                    pat_queue_retry(queue, S("dead"), NULL),
                    pat_queue_purge_dead(queue, NULL),
                    pat_queue_list_dead(queue, 0, 1, NULL),
                    pat_queue_stats(queue, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], PAT_EDATA);
    EXPECT_INT(server_info(owner(), "rdb_changes_since_last_save"), changes);
}

TEST(a_lost_state_loses_no_job_and_no_order) {
    put_a_job_in_each_state();
    delete_key("state");
    PUSH(S("next"));
    EXPECT(ASK(pat_queue_ack(queue, RECEIPT, &answer)));
    EXPECT_STR(reserve(9, 0), S("ready next"));
    EXPECT_COUNTS(.delayed = 1, .leased = 2, .dead = 1);
}

static int handled;
static pat_status reported;

static pat_job_outcome count_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    handled++;
    return PAT_JOB_DONE;
}

static void note_error(const pat_error *error, void *arg) {
    (void)arg;
    reported = error->status;
}

TEST(a_waiting_worker_reports_a_lost_key_and_resumes_after_a_clear) {
    PUSH(S("a"), .delay_ms = HOUR_MS);
    app_open(db_options());
    MUST_MAKE(pat_worker_start, app_client, queue,
              &(pat_worker_options){.on_job = count_job, .on_error = note_error});
    APP_UNTIL(db_calls("ssubscribe") == 1 && db_calls("hmget") >= 4);
    delete_key("delayed");
    server_do(owner(), "SPUBLISH mail:queue{mail} x"); /* In place of its check every 30 s. */
    APP_UNTIL(reported == PAT_EDATA);
    EXPECT_INT(handled, 0);
    RUN_OK(db, pat_queue_clear(queue));
    PUSH(S("c"));
    APP_UNTIL(handled == 1);
}

TEST(a_shorter_lease_ms_does_not_shorten_a_running_lease) {
    PUSH(S("a"));
    reserve(1, 0);
    USE_QUEUE(.lease_ms = 10);
    EXPECT(ASK(pat_queue_extend(queue, RECEIPT, &answer)));
    EXPECT_STR(reserve(1, 40), S(""));
}

TEST(the_handle_that_fails_a_job_applies_its_own_max_attempts, .rows = 2) {
    USE_QUEUE(.max_attempts = row ? 1 : 5);
    PUSH(S("a"));
    reserve(1, 0);
    USE_QUEUE(.max_attempts = row ? 5 : 1, .backoff_ms = PAT_OFF);
    EXPECT(ASK(pat_queue_fail(queue, RECEIPT, S(""), &answer)));
    EXPECT_COUNTS(.ready = row, .dead = !row);
}

static void reject_next(void) {
    reserve(1, 0);
    EXPECT(ASK(pat_queue_reject(queue, RECEIPT, S(""), &answer)));
}

TEST(max_dead_applies_at_the_next_death_and_max_payload_only_to_pushes) {
    push_many(6);
    for (int i = 0; i < 4; i++)
        reject_next();
    USE_QUEUE(.max_dead = 2, .max_payload = 1);
    reject_next();
    EXPECT_COUNTS(.ready = 1, .dead = 2);
    USE_QUEUE(.max_dead = 3);
    reject_next();
    EXPECT_COUNTS(.dead = 3);
}

TEST(a_large_reserve_is_many_small_steps) {
    push_many(PAT_MAX_BATCH);
    reserve(1, 0); /* Loads the script. */
    const int64_t before = db_calls("evalsha");
    reserve(PAT_MAX_BATCH, 0);
    EXPECT(jobs.count == PAT_MAX_BATCH - 1 && jobs.valid_ms > HOUR_MS / 2);
    EXPECT_INT(db_calls("evalsha") - before, PAT_MAX_BATCH / 500);
    EXPECT(ASK(pat_queue_ack(queue, RECEIPT, &answer)));
    EXPECT(ASK(pat_queue_ack(queue, jobs.jobs[jobs.count - 1].receipt, &answer)));
}

TEST(a_large_reserve_does_not_wait_once_it_has_jobs) {
    push_many(500);
    reserve(501, HOUR_MS);
    EXPECT_INT(jobs.count, 500);
}

TEST(the_limit_on_bytes_is_for_all_steps_together) {
    enum { SIZE = 20000, JOBS = 1000, RECORD_SIZE = 44 };
    static const char payload[SIZE];
    static pat_op ops[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        ops[i] = pat_queue_push(queue, (pat_str){payload, SIZE}, NULL, NULL);
    RUN_ALL_OK(db, ops, JOBS);
    RUN_OK(db, pat_queue_reserve(queue, JOBS, 0, &jobs));
    EXPECT_INT(jobs.count, (16 << 20) / (SIZE + RECORD_SIZE) + 1);
}

TEST(a_burst_of_pushes_of_one_id_adds_one_job_in_a_few_commands) {
    enum { CALLERS = 5000 };
    static pat_op ops[CALLERS];
    const int64_t before = server_info(owner(), "total_commands_processed");
    for (size_t i = 0; i < CALLERS; i++)
        ops[i] = pat_queue_push(queue, S("a"), &(pat_push_options){.id = S("a")}, NULL);
    RUN_ALL_OK(db, ops, CALLERS);
    EXPECT_COUNTS(.ready = 1);
    EXPECT_BETWEEN(server_info(owner(), "total_commands_processed") - before, 1, CALLERS);
}
