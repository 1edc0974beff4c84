#include "support/app_loop.h"

#define KEY "{shared}:jobs"

static pat_list *jobs;
static pat_items got;

static void use(pat_list_options options) {
    options.name = KEY;
    pat_list_free(jobs);
    jobs = MUST_MAKE(pat_list_new, &options);
}

static void setup(void) {
    use((pat_list_options){0});
}

static void teardown(void) {
    app_close();
    pat_items_clear(&got);
    pat_list_free(jobs);
    jobs = NULL;
}

DEPLOYMENT_FIXTURE(setup, teardown)

static server *owner(void) {
    return db_owner(S(KEY));
}

static bool is_blocked(void) {
    return server_info(owner(), "blocked_clients") == 1;
}

static size_t pop(size_t max, int64_t wait_ms) {
    pat_items_clear(&got);
    RUN_OK(db, list_pop(jobs, max, wait_ms, &got));
    return got.count;
}

static void keep_outcome(const pat_error *outcome, void *into) {
    *(int *)into = (int)outcome->status;
}

TEST(items_leave_in_order_and_byte_for_byte, .rows = 2) {
    const pat_str payloads[] = {S("a\0b\r\n"), S(""), S("c")};
    int64_t length;
    use((pat_list_options){.push_left = row});
    RUN_OK(db, list_push(jobs, S("first"), NULL));
    RUN_OK(db, list_push_all(jobs, payloads, 3, &length));
    EXPECT_INT(length, 4);
    EXPECT_INT(pop(1, 0), 1);
    EXPECT_STR(got.items[0], S("first"));
    RUN_OK(db, list_push_all(jobs, NULL, 0, &length));
    EXPECT_INT(length, 3);
    EXPECT_INT(pop(10, HOUR_MS), 3);
    for (size_t i = 0; i < 3; i++)
        EXPECT_STR(got.items[i], payloads[i]);
    EXPECT_INT(pop(10, 0), 0);
    EXPECT_INT(db_keys("").count, 0);
}

static void push_by_hand(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(is_blocked() && db_calls("blmpop") >= 1);
    server_do(owner(), "RPUSH %s outside", KEY);
}

TEST(other_programs_share_the_key, .threaded = true) {
    thread_group *const producer = threads_start(1, push_by_hand, NULL);
    EXPECT_INT(pop(1, HOUR_MS), 1);
    EXPECT_STR(got.items[0], S("outside"));
    threads_join(producer);
    RUN_OK(db, list_push(jobs, S("inside"), NULL));
    EXPECT_STR(pat_cstr(server_text(owner(), "LPOP %s", KEY)), S("inside"));
}

static const int64_t waits_ms[] = {1, 30, 150, 700};

TEST(an_empty_wait_lasts_its_time, .rows = COUNT_OF(waits_ms)) {
    const int64_t began_ms = now_ms();
    EXPECT_INT(pop(1, waits_ms[row]), 0);
    EXPECT(now_ms() - began_ms >= waits_ms[row]);
    EXPECT_ZEROED(got);
    EXPECT_BETWEEN(db_calls("blmpop") + db_calls("lmpop"), 1, 20);
}

TEST(a_cancel_or_a_close_ends_a_wait, .rows = 2) {
    int status = -1;
    app_open(db_options());
    const pat_ticket ticket =
        pat_start(app_client, list_pop(jobs, 1, HOUR_MS, &got), keep_outcome, &status);
    APP_UNTIL(is_blocked());
    if (row == 0)
        pat_cancel(app_client, ticket);
    else
        app_close();
    WAIT_UNTIL(status >= 0 || !app_turns());
    EXPECT_INT(status, PAT_ECANCELED);
    EXPECT(!is_blocked());
}

TEST(a_cancel_that_races_a_push_loses_nothing) {
    app_open(db_options());
    for (int round = 0; round < 20; round++) {
        int status = -1;
        int64_t left;
        const pat_ticket ticket =
            pat_start(app_client, list_pop(jobs, 1, HOUR_MS, &got), keep_outcome, &status);
        APP_UNTIL(is_blocked());
        pat_cancel(app_client, ticket);
        for (int turns = round % 4; turns > 0; turns--)
            app_turn();
        RUN_OK(db, list_push(jobs, S("x"), NULL));
        APP_UNTIL(status >= 0);
        RUN_OK(db, list_length(jobs, &left));
        EXPECT_INT(status, got.count ? PAT_OK : PAT_ECANCELED);
        EXPECT_INT(left + (int64_t)got.count, 1);
        pop(1, 0);
        pat_items_clear(&got);
    }
}

static void interrupt_when_blocked(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(is_blocked());
    pat_client_interrupt(db);
}

TEST(an_interrupt_ends_waits_even_on_a_busy_list, .threaded = true) {
    thread_group *const other = threads_start(1, interrupt_when_blocked, NULL);
    RUN_FAILS(db, list_pop(jobs, 1, HOUR_MS, &got), PAT_ECANCELED);
    threads_join(other);
    RUN_OK(db, list_push(jobs, S("x"), NULL));
    RUN_FAILS(db, list_pop(jobs, 1, 5, &got), PAT_ECANCELED);
    EXPECT_INT(pop(1, 0), 1);
}

TEST(a_user_who_may_not_unblock_waits_for_one_slice) {
    int status = -1;
    server *const own = server_start(NULL);
    server_do(own, "ACL SETUSER default -client");
    app_open((pat_client_options){.url = own->url});
    const pat_ticket ticket =
        pat_start(app_client, list_pop(jobs, 1, HOUR_MS, &got), keep_outcome, &status);
    APP_UNTIL(server_info(own, "blocked_clients") == 1);
    pat_cancel(app_client, ticket);
    APP_UNTIL(status >= 0);
    EXPECT_INT(status, PAT_ECANCELED);
    server_free(own);
}

TEST(a_lost_reply_is_in_doubt_and_takes_no_second_item) {
    server *const own = server_start(NULL);
    proxy *const wire = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(wire), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    server_do(own, "RPUSH %s a b", KEY);
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "BLMPOP"});
    RUN_FAILS(client, list_pop(jobs, 1, HOUR_MS, &got), PAT_EINDOUBT);
    EXPECT_INT(server_integer(own, "LLEN %s", KEY), 1);
    pat_client_free(client);
    proxy_free(wire);
    server_free(own);
}

TEST(a_wait_works_on_a_hiredis_context) {
    redisContext *const context = server_connect(owner());
    EXPECT_STATUS(pat_context_run(context, list_pop(jobs, 1, 150, &got), NULL), PAT_OK);
    EXPECT_INT(got.count, 0);
    RUN_OK(db, list_push(jobs, S("x"), NULL));
    EXPECT_STATUS(pat_context_run(context, list_pop(jobs, 1, HOUR_MS, &got), NULL), PAT_OK);
    EXPECT_INT(got.count, 1);
    redisFree(context);
}

TEST(a_full_server_refuses_pushes_and_still_drains) {
    RUN_OK(db, list_push(jobs, S("x"), NULL));
    db_set_full(true);
    RUN_FAILS(db, list_push(jobs, S("y"), NULL), PAT_EFULL);
    EXPECT_INT(pop(2, HOUR_MS), 1);
}

TEST(the_payload_limit_is_exact_and_refuses_a_whole_batch) {
    enum { LIMIT = 1024 * 1024 };
    char *const bytes = allocate(LIMIT + 1);
    const pat_str payloads[] = {{bytes, LIMIT}, {bytes, LIMIT + 1}};
    EXPECT_MENTIONS(RUN_FAILS(db, list_push_all(jobs, payloads, 2, NULL), PAT_EINVAL),
                    "max_payload");
    EXPECT_INT(pop(1, 0), 0);
    RUN_OK(db, list_push(jobs, payloads[0], NULL));
    use((pat_list_options){.max_payload = PAT_OFF});
    RUN_OK(db, list_push(jobs, payloads[1], NULL));
    EXPECT_INT(pop(2, 0), 2);
    EXPECT_INT(got.items[1].len, LIMIT + 1);
    free(bytes);
}

TEST(bad_arguments_and_foreign_keys_are_refused) {
    MUST_REFUSE(pat_list_new, NULL);
    MUST_REFUSE(pat_list_new, &(pat_list_options){0});
    MUST_REFUSE(pat_list_new, &(pat_list_options){.name = "a", .max_payload = -2});
    RUN_FAILS(db, list_push(NULL, S("x"), NULL), PAT_EINVAL);
    RUN_FAILS(db, list_push(jobs, ((pat_str){NULL, 1}), NULL), PAT_EINVAL);
    RUN_FAILS(db, list_push_all(jobs, NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, list_pop(jobs, 0, 0, &got), PAT_EINVAL);
    RUN_FAILS(db, list_pop(jobs, SIZE_MAX, 0, &got), PAT_EINVAL);
    RUN_FAILS(db, list_pop(jobs, 1, -1, &got), PAT_EINVAL);
    server_do(owner(), "SET %s text", KEY);
    RUN_FAILS(db, list_push(jobs, S("x"), NULL), PAT_EDATA);
    RUN_FAILS(db, list_pop(jobs, 1, HOUR_MS, &got), PAT_EDATA);
}

TEST(merged_pushes_each_get_their_own_length, .rows = 2) {
    enum { CALLS = 300 };
    static int numbers[2 * CALLS];
    int64_t lengths[CALLS], wanted[CALLS], pushed = 0;
    pat_op ops[CALLS];
    rng r = rng_new((uint64_t)row);
    use((pat_list_options){.push_left = row});
    for (size_t i = 0; i < CALLS; i++) {
        const size_t count = rng_chance(&r, 95) ? 1 : 2 * (size_t)rng_between(&r, 0, 1);
        pat_str payloads[2];
        for (size_t j = 0; j < count; j++, pushed++) {
            numbers[pushed] = (int)pushed;
            payloads[j] = (pat_str){(const char *)&numbers[pushed], sizeof(int)};
        }
        ops[i] = list_push_all(jobs, payloads, count, &lengths[i]);
        wanted[i] = pushed;
    }
    RUN_ALL_OK(db, ops, CALLS);
    EXPECT(db_calls(row ? "lpush" : "rpush") < CALLS / 4);
    for (size_t i = 0; i < CALLS; i++)
        EXPECT_INT(lengths[i], wanted[i]);
    EXPECT_INT(pop(PAT_MAX_BATCH, 0), pushed);
    for (size_t i = 0; i < got.count; i++)
        EXPECT_STR(got.items[i], ((pat_str){(const char *)&numbers[i], sizeof(int)}));
}

TEST(a_waiting_pop_outlasts_the_key_and_its_items) {
    int outcome = -1;
    app_open(db_options());
    EXPECT(pat_start(app_client, pat_list_pop(jobs, 9, HOUR_MS, &got), keep_outcome, &outcome));
    APP_UNTIL(is_blocked());
    server_do(owner(), "EVAL %s 1 " KEY,
              "redis.call('RPUSH', KEYS[1], 'gone') return redis.call('DEL', KEYS[1])");
    RUN_OK(db, pat_list_push(jobs, S("next"), NULL));
    APP_UNTIL(outcome == PAT_OK);
    EXPECT_INT(got.count, 1);
    EXPECT_STR(got.items[0], S("next"));
}

TEST(changed_options_lose_no_item) {
    RUN_OK(db, pat_list_push(jobs, S("first"), NULL));
    RUN_OK(db, pat_list_push(jobs, S("second"), NULL));
    use((pat_list_options){.push_left = true, .max_payload = 1});
    EXPECT_INT(pop(9, 0), 2);
    EXPECT_STR(got.items[0], S("second"));
}

TEST(a_burst_of_pushes_takes_few_commands) {
    static pat_op ops[PAT_MAX_BATCH];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = pat_list_push(jobs, S("a"), NULL);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(db_calls("rpush") <= PAT_MAX_BATCH / 50 && pop(PAT_MAX_BATCH, 0) == PAT_MAX_BATCH);
}
