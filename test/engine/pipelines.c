/* Operations as values, and pipelines of them on the blocking client. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

static pat_op invalid(void) {
    return ratelimit_check(limiter, S("ann"), -1, NULL);
}

static pat_op refused(void) {
    return command(PAT_READS, "NO-SUCH-COMMAND", NULL);
}

TEST(a_bad_argument_fails_when_run_and_sends_nothing) {
    pat_verdict verdict = {.allowed = true};
    pat_op op = ratelimit_check(limiter, S("ann"), -1, &verdict);
    EXPECT_ZEROED(verdict);
    EXPECT_MENTIONS(RUN_FAILS(client, op, PAT_EINVAL), "cost");
    EXPECT_INT(proxy_count(wire).bytes, 0);
}

TEST(null_operations_and_clients_fail_safely) {
    RUN_FAILS(client, (pat_op){0}, PAT_EINVAL);
    RUN_FAILS(NULL, bump(), PAT_EINVAL);
    pat_op ops[] = {bump(), bump()};
    EXPECT_STATUS(pat_run_all(NULL, ops, 2, NULL), PAT_EINVAL);
    EXPECT(!ops[0].state && !ops[1].state);
    EXPECT_STATUS(pat_run_all(client, NULL, 2, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_run_all(client, NULL, 0, NULL), PAT_OK);
    EXPECT_INT(proxy_count(wire).bytes, 0);
}

TEST(a_discarded_operation_never_runs) {
    pat_discard(bump());
    pat_discard(spend("ann", NULL));
    pat_discard(invalid());
    pat_discard((pat_op){0});
    RUN_OK(client, pat_ping());
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);
}

TEST(an_operation_outlives_its_inputs_and_its_handle) {
    pat_ratelimit *brief = new_limiter("rig", LIMIT);
    char subject[] = "ann";
    pat_op op = ratelimit_check(brief, pat_cstr(subject), 1, NULL);
    pat_ratelimit_free(brief);
    subject[0] = 'x';
    RUN_OK(client, op);
    EXPECT_INT(spent("ann"), 1);
}

TEST(a_pipeline_cannot_run_twice) {
    pat_op ops[] = {bump(), bump()};
    RUN_ALL_OK(client, ops, 2);
    EXPECT_STATUS(pat_run_all(client, ops, 2, NULL), PAT_EINVAL);
    EXPECT_INT(bumps(), 2);
}

TEST(a_request_takes_one_round_trip) {
    pat_sessions *store = MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "login"});
    pat_leaderboard *board =
        MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "best"});
    pat_session login, session;
    RUN_OK(client, session_create(store, S("ann"), NULL, 0, &login));
    RUN_OK(client, leaderboard_submit(board, S("ann"), 5, PAT_SCORE_SET, NULL));

    uint64_t trips = client_stats().round_trips;
    pat_verdict verdict;
    pat_standing standing;
    pat_op request[] = {session_touch(store, login.id, &session), spend("ann", &verdict),
                        leaderboard_rank(board, S("ann"), &standing)};
    RUN_ALL_OK(client, request, COUNT_OF(request));
    EXPECT(session.found && verdict.allowed && standing.rank == 1);
    EXPECT_INT(client_stats().round_trips - trips, 1);

    pat_session_clear(&login);
    pat_session_clear(&session);
    pat_sessions_free(store);
    pat_leaderboard_free(board);
}

TEST(some_failures_make_a_pipeline_partial) {
    pat_op ops[] = {invalid(), bump(), refused(), {0}, bump()};
    const pat_status wanted[] = {PAT_EINVAL, PAT_OK, PAT_ESERVER, PAT_EINVAL, PAT_OK};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        EXPECT_OUTCOME(errs[i], wanted[i]);
        EXPECT(!ops[i].state);
    }
    EXPECT_INT(bumps(), 2);

    pat_stats stats = client_stats();
    EXPECT_INT(stats.operations[PAT_OK], 2);
    EXPECT_INT(stats.operations[PAT_ESERVER], 1);
    EXPECT_INT(stats.backlog, 0);
}

TEST(when_all_fail_the_first_in_the_array_speaks) {
    EXPECT_STATUS(pat_run_all(client, (pat_op[]){refused(), invalid()}, 2, NULL), PAT_ESERVER);
    EXPECT_STATUS(pat_run_all(client, (pat_op[]){invalid(), refused()}, 2, NULL), PAT_EINVAL);
}

TEST(doubt_outranks_every_other_status) {
    proxy_inject(wire, (proxy_fault){DROP_REPLY, .command = "INCR"});
    pat_op ops[] = {invalid(), pat_ping(), bump(), pat_ping()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EINDOUBT);
    EXPECT_OUTCOME(errs[1], PAT_OK);
    EXPECT_OUTCOME(errs[2], PAT_EINDOUBT);
    EXPECT_OUTCOME(errs[3], PAT_OK);
}

TEST(a_long_pipeline_keeps_its_order) {
    enum { LENGTH = 20000 };
    static pat_op ops[LENGTH];
    static redisReply *replies[LENGTH];
    for (size_t i = 0; i < LENGTH; i++)
        ops[i] = command(PAT_WRITES, "INCR bumps", &replies[i]);
    RUN_ALL_OK(client, ops, LENGTH);
    for (size_t i = 0; i < LENGTH; i++)
        EXPECT_INT(reply_to_integer(replies[i]), i + 1);
}

TEST(a_value_larger_than_the_socket_buffers_goes_and_returns) {
    enum { SIZE = 12 << 20 };
    char *value = allocate(SIZE);
    memset(value, 'v', SIZE - 1);
    use_url(redis->url);
    expect_echo(client, value);
    free(value);
}

TEST(a_pipeline_is_admitted_whole_or_not_at_all) {
    use_options((pat_client_options){.max_pending = 2});
    pat_op ops[] = {bump(), bump(), bump()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EOVERLOADED);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        EXPECT_OUTCOME(errs[i], PAT_EOVERLOADED);
    EXPECT_MENTIONS(errs[0], "max_pending");
    RUN_ALL_OK(client, ((pat_op[]){bump(), bump()}), 2);
    EXPECT_INT(bumps(), 2);
}
