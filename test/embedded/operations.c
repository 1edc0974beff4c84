/* Each kind of operation, in each loop. */
#include "host.h"

enum { LARGE = 24 << 20 };

static pat_locks *locks;
static pat_list *list;

static void setup(void) {
    locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = HOUR_MS});
    list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = "inbox"});
}

static void teardown(void) {
    host_close();
    pat_list_free(list);
    pat_locks_free(locks);
}

DEPLOYMENT_FIXTURE(setup, teardown)

TEST(a_crowd_of_checks_gets_exactly_the_limit, .rows = LOOPS) {
    enum { CHECKS = 2000, LIMIT = 1500 };
    static call calls[CHECKS];
    static pat_verdict verdicts[CHECKS];
    pat_ratelimit *const api = MUST_MAKE(
        pat_ratelimit_new,
        &(pat_ratelimit_options){.name = "api", .limit = LIMIT, .window_ms = 1000 * DAY_MS});
    host_open(row, db_options());
    for (int i = 0; i < CHECKS; i++)
        call_start(&calls[i], pat_ratelimit_check(api, S("ann"), 1, &verdicts[i]));
    int allowed = 0;
    for (int i = 0; i < CHECKS; i++) {
        EXPECT_OUTCOME(call_await(&calls[i]), PAT_OK);
        allowed += verdicts[i].allowed;
    }
    EXPECT_INT(allowed, LIMIT);
    pat_ratelimit_free(api);
}

static void start_next(const pat_error *outcome, void *arg) {
    int *const left = arg;
    EXPECT_OUTCOME(*outcome, PAT_OK);
    if (--*left > 0)
        EXPECT(pat_start(client, pat_list_push(list, S("x"), NULL), start_next, left));
}

TEST(a_callback_starts_the_next_operation, .rows = LOOPS) {
    static int left = 301;
    int64_t length;
    host_open(row, db_options());
    EXPECT(pat_start(client, pat_ping(), start_next, &left));
    HOST_UNTIL(left == 0);
    host_run(pat_list_length(list, &length), PAT_OK);
    EXPECT_INT(length, 300);
}

TEST(work_that_needs_no_server_completes, .rows = LOOPS) {
    call empty = {0};
    host_open(row, db_options());
    host_run(pat_list_length(NULL, NULL), PAT_EINVAL);
    host_settle();
    EXPECT(pat_start_all(client, NULL, 0, NULL, call_finish, &empty));
    EXPECT_OUTCOME(call_await(&empty), PAT_OK);
}

static void await_asleep(const call *waiter) {
    host_run_for(50);
    host_settle();
    EXPECT(!waiter->done);
}

TEST(a_wait_for_a_lock_runs_out_is_cancelled_or_is_granted, .rows = LOOPS) {
    pat_lease first, second;
    call waiter;
    RUN_OK(db, pat_lock_acquire(locks, S("door"), 0, &first));
    host_open(row, db_options());
    const int64_t began_ms = now_ms();
    host_run(pat_lock_acquire(locks, S("door"), 60, &second), PAT_OK);
    EXPECT(!second.held && now_ms() - began_ms >= 59);

    call_start(&waiter, pat_lock_acquire(locks, S("door"), HOUR_MS, &second));
    await_asleep(&waiter);
    pat_cancel(client, waiter.ticket);
    EXPECT_OUTCOME(call_await(&waiter), PAT_ECANCELED);

    call_start(&waiter, pat_lock_acquire(locks, S("door"), HOUR_MS, &second));
    await_asleep(&waiter);
    RUN_OK(db, pat_lock_release(locks, S("door"), &first, NULL));
    EXPECT_OUTCOME(call_await(&waiter), PAT_OK);
    EXPECT(second.held);
}

TEST(a_wait_for_a_job_runs_out_or_gets_its_result, .rows = LOOPS) {
    pat_queue *const queue = MUST_MAKE(
        pat_queue_new,
        &(pat_queue_options){.name = "mail", .lease_ms = HOUR_MS, .keep_done_ms = HOUR_MS});
    pat_jobs jobs;
    pat_job_status status;
    call waiter;
    RUN_OK(db, pat_queue_push(queue, S("work"), NULL, NULL));
    RUN_OK(db, pat_queue_reserve(queue, 1, 0, &jobs));
    host_open(row, db_options());
    host_run(pat_queue_status(queue, jobs.jobs[0].id, 20, &status), PAT_OK);
    EXPECT_INT(status.state, PAT_STATE_LEASED);
    pat_job_status_clear(&status);

    call_start(&waiter, pat_queue_status(queue, jobs.jobs[0].id, HOUR_MS, &status));
    await_asleep(&waiter);
    RUN_OK(db, pat_queue_complete(queue, jobs.jobs[0].receipt, S("42"), NULL));
    EXPECT_OUTCOME(call_await(&waiter), PAT_OK);
    EXPECT_INT(status.state, PAT_STATE_DONE);
    EXPECT_STR(status.result, S("42"));
    pat_job_status_clear(&status);
    pat_jobs_clear(&jobs);
    pat_queue_free(queue);
}

static void start_blocked_pop(call *pop, pat_items *items) {
    call_start(pop, pat_list_pop(list, 1, HOUR_MS, items));
    HOST_UNTIL(server_info(db_owner(S("inbox")), "blocked_clients") == 1);
    host_settle();
}

TEST(a_blocking_pop_runs_out_is_served_or_is_cancelled, .rows = LOOPS) {
    pat_items items;
    call pop;
    host_open(row, db_options());
    host_run(pat_list_pop(list, 1, 20, &items), PAT_OK);
    EXPECT_INT(items.count, 0);

    start_blocked_pop(&pop, &items);
    RUN_OK(db, pat_list_push(list, S("mail"), NULL));
    EXPECT_OUTCOME(call_await(&pop), PAT_OK);
    EXPECT_STR(items.items[0], S("mail"));
    pat_items_clear(&items);

    start_blocked_pop(&pop, &items);
    pat_cancel(client, pop.ticket);
    EXPECT_OUTCOME(call_await(&pop), PAT_ECANCELED);
}

TEST(a_value_larger_than_the_sockets_buffers_goes_both_ways, .rows = LOOPS) {
    char *const value = allocate(LARGE);
    redisReply *reply;
    for (size_t i = 0; i < LARGE; i += 1000)
        value[i] = (char)(i / 1000);
    host_open(row, db_options());
    host_run(pat_command(PAT_WRITES, (pat_str[]){S("SET"), S("big"), {value, LARGE}}, 3, NULL),
             PAT_OK);
    host_run(pat_command(PAT_READS, (pat_str[]){S("GET"), S("big")}, 2, &reply), PAT_OK);
    EXPECT(reply->len == LARGE && memcmp(reply->str, value, LARGE) == 0);
    freeReplyObject(reply);
    free(value);
}

TEST(closing_ends_every_operation_before_the_callback, .rows = LOOPS) {
    pat_lease lease;
    call pop, waiter, unsent;
    RUN_OK(db, pat_lock_acquire(locks, S("door"), 0, &lease));
    host_open(row, db_options());
    call_start(&waiter, pat_lock_acquire(locks, S("door"), HOUR_MS, &lease));
    start_blocked_pop(&pop, NULL);
    call_start(&unsent, pat_ping());
    host_begin_closing();
    EXPECT_INT(pat_start(client, pat_ping(), NULL, NULL), 0);
    HOST_UNTIL(!client);
    EXPECT_OUTCOME(pop.outcome, PAT_ECANCELED);
    EXPECT_OUTCOME(waiter.outcome, PAT_ECANCELED);
    EXPECT_OUTCOME(unsent.outcome, PAT_ECANCELED);
}

static void dispatch_and_close(const pat_error *outcome, void *arg) {
    call *const later = arg;
    EXPECT_OUTCOME(*outcome, PAT_OK);
    call_start(later, pat_list_length(NULL, NULL));
    pat_async_dispatch(client);
    EXPECT(!later->done);
    host_begin_closing();
}

TEST(a_callback_may_close_and_its_dispatch_is_ignored, .rows = LOOPS) {
    call later = {0};
    host_open(row, db_options());
    EXPECT(pat_start(client, pat_ping(), dispatch_and_close, &later));
    HOST_UNTIL(!client);
    EXPECT_OUTCOME(later.outcome, PAT_EINVAL);
}
