/* Servers that are gone, silent or full. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_ratelimit *use_open(pat_ratelimit_options options) {
    options.fail_open = true;
    return use(options);
}

static void expect_degraded(pat_client *client) {
    pat_verdict verdict;
    RUN_OK(client, ratelimit_check(limiter, ANN, 1, &verdict));
    EXPECT(verdict.allowed && verdict.degraded && verdict.spent == 0);
}

static void expect_closed(pat_client *client, pat_status status) {
    pat_verdict verdict;
    RUN_FAILS(client, ratelimit_check(limiter, ANN, 1, &verdict), status);
    EXPECT_ZEROED(verdict);
}

TEST(without_a_server_the_policy_decides) {
    const reserved_port port = port_reserve();
    const pat_client_options options = {.url = text("127.0.0.1:%d", port.number), .timeout_ms = 30};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        use(per_minute(algorithm, 10));
        expect_closed(client, PAT_EUNAVAILABLE);
        use_open(per_minute(algorithm, 10));
        expect_degraded(client);
    }
    RUN_FAILS(client, ratelimit_check(limiter, ANN, -1, NULL), PAT_EINVAL);
    RUN_FAILS(client, ratelimit_check(limiter, ANN, 11, NULL), PAT_EUNAVAILABLE);
    RUN_FAILS(client, ratelimit_reset(limiter, ANN), PAT_EUNAVAILABLE);

    pat_charge charges[2] = {{limiter, ANN, 1}};
    pat_verdicts verdicts;
    charges[1] = (pat_charge){use(per_minute(PAT_FIXED_WINDOW, 10)), ANN, 1};
    RUN_FAILS(client, ratelimit_check_all(charges, 2, &verdicts), PAT_EUNAVAILABLE);
    EXPECT_ZEROED(verdicts);
    charges[1].limiter = use_open(per_minute(PAT_FIXED_WINDOW, 10));
    RUN_OK(client, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT(verdicts.allowed && verdicts.degraded);
    pat_client_free(client);
}

TEST(a_lost_reply_follows_the_policy_and_is_not_spent_twice) {
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    proxy_inject(link, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA", .times = 2});
    use(per_minute(PAT_TOKEN_BUCKET, 10));
    expect_closed(client, PAT_EINDOUBT);
    use_open(per_minute(PAT_TOKEN_BUCKET, 10));
    expect_degraded(client);
    pat_verdict verdict;
    RUN_OK(client, ratelimit_check(limiter, ANN, 0, &verdict));
    EXPECT_INT(verdict.remaining, 8);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}

TEST(a_silent_server_is_given_up_on_and_the_policy_decides) {
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = 50};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    proxy_blackhole(link, true);
    use_open(per_minute(PAT_SLIDING_WINDOW, 10));
    expect_degraded(client);
    use(per_minute(PAT_SLIDING_WINDOW, 10));
    pat_verdict verdict;
    const pat_status status = pat_run(client, ratelimit_check(limiter, ANN, 1, &verdict), NULL);
    EXPECT(status == PAT_EUNAVAILABLE || status == PAT_EINDOUBT);
    EXPECT_ZEROED(verdict);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}

TEST(a_server_whose_disk_fails_is_an_outage) {
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    proxy_inject(link, (proxy_fault){.action = ANSWER_INSTEAD,
                                     .command = "EVALSHA",
                                     .times = 2,
                                     .bytes = S("-MISCONF Errors writing to the AOF file\r\n")});
    use(per_minute(PAT_FIXED_WINDOW, 10));
    expect_closed(client, PAT_EUNAVAILABLE);
    use_open(per_minute(PAT_FIXED_WINDOW, 10));
    expect_degraded(client);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}

TEST(failing_open_changes_nothing_on_a_healthy_server, EACH_ALGORITHM) {
    use_open(per_minute(row, 1));
    EXPECT(!check(1).degraded);
    const pat_verdict verdict = check(1);
    EXPECT(!verdict.allowed && !verdict.degraded);
}

TEST(a_full_server_still_looks_refunds_resets_and_unblocks, EACH_ALGORITHM) {
    pat_ratelimit_options options = per_minute(row, 10);
    use(options);
    const pat_verdict spent = check(4);
    db_set_full(true);
    expect_closed(db, PAT_EFULL);
    refund(spent, 1);
    EXPECT_INT(remaining(), 7);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    EXPECT_INT(remaining(), 10);
    options.blocks = true;
    use_open(options);
    expect_degraded(db);
    RUN_FAILS(db, ratelimit_block(limiter, ANN, 1), PAT_EFULL);
    RUN_OK(db, ratelimit_unblock(limiter, ANN, NULL));
}
