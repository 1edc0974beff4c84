/* Peeking, and settling a cost that is known only afterwards. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_ratelimit_options on_either_clock(int row, int64_t limit) {
    return row < ALGORITHMS ? per_minute(row, limit)
                            : on_server_time(row - ALGORITHMS, limit, AGES_MS / 10);
}

enum { ROWS = 2 * ALGORITHMS };
#define EACH_ALGORITHM_AND_CLOCK .rows = ROWS

TEST(a_peek_creates_no_key_and_begins_no_block, EACH_ALGORITHM_AND_CLOCK) {
    pat_ratelimit_options options = on_either_clock(row, 10);
    options.block_ms = HOUR_MS;
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    use(options);
    const pat_verdict fits = peek(10);
    EXPECT(fits.allowed && fits.remaining == 10 && fits.spent == 0);
    EXPECT(peek(11).never);
    EXPECT_INT(db_keys("api").count, 0);
    check(6);
    const pat_verdict denied = peek(5);
    EXPECT(!denied.allowed && !denied.blocked && denied.retry_after_ms > 0);
    EXPECT(peek(4).allowed);
    EXPECT(check(5).blocked);
    EXPECT(peek(1).blocked);
    pat_deny_cache_free(options.deny_cache);
}

TEST(settling_refunds_a_surplus_and_records_a_debt, EACH_ALGORITHM_AND_CLOCK) {
    use(on_either_clock(row, 10));
    EXPECT_INT(settle(check(5), 0).remaining, 10);
    EXPECT_INT(settle(check(5), 2).remaining, 8);
    EXPECT_INT(settle(check(3), 3).remaining, 5);
    const pat_verdict in_debt = settle(check(1), 20);
    EXPECT(in_debt.allowed && in_debt.remaining == 0 && in_debt.spent == 20);
    EXPECT_BETWEEN(in_debt.more_after_ms - check(1).retry_after_ms, 0, PATIENCE_MS);
    use(on_either_clock(row, 100));
    EXPECT_INT(remaining(), 75);
}

TEST(after_the_window_a_surplus_is_gone_and_a_shortfall_is_spent_anew, .rows = ALGORITHMS + 1) {
    use(row < ALGORITHMS ? per_minute(row, 10) : per_period(PAT_HOURLY, 10, 0));
    const pat_verdict high = check(5), low = check(2);
    clock_now.now_ms += 2 * HOUR_MS;
    check(3);
    EXPECT_INT(settle(high, 0).remaining, 7);
    EXPECT_INT(settle(low, 6).remaining, 3);
}

TEST(each_verdict_of_a_list_is_settled_by_itself) {
    pat_charge charges[ALGORITHMS];
    pat_verdicts verdicts;
    for (int i = 0; i < ALGORITHMS; i++)
        charges[i] = (pat_charge){use(per_minute(i, 10)), ANN, 4};
    RUN_OK(db, ratelimit_check_all(charges, ALGORITHMS, &verdicts));
    for (int i = 0; i < ALGORITHMS; i++) {
        RUN_OK(db, pat_ratelimit_settle(charges[i].limiter, ANN, &verdicts.each[i], 1 + 2 * i,
                                        &verdicts.each[i]));
        EXPECT_INT(verdicts.each[i].remaining, 9 - 2 * i);
    }
}

TEST(the_largest_debts_leave_a_count_that_can_be_read, EACH_ALGORITHM_AND_CLOCK) {
    use(on_either_clock(row, 1));
    for (int i = 0; i < 12; i++)
        EXPECT_INT(settle((pat_verdict){0}, PAT_MAX_QUOTA).remaining, 0);
    EXPECT(check(1).retry_after_ms > 0);
}

TEST(a_blocked_subject_settles_and_a_cached_denial_goes, EACH_ALGORITHM) {
    pat_ratelimit_options options = per_minute(row, 10);
    options.blocks = true;
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    use(options);
    const pat_verdict first = check(5), second = check(5);
    EXPECT(!check(1).allowed && check(1).cached);
    settle(first, 1);
    EXPECT(check(1).allowed);
    RUN_OK(db, ratelimit_block(limiter, ANN, HOUR_MS));
    EXPECT(settle(second, 7).blocked);
    RUN_OK(db, ratelimit_unblock(limiter, ANN, NULL));
    EXPECT_INT(remaining(), 1);
    pat_deny_cache_free(options.deny_cache);
}

TEST(a_full_server_still_takes_a_surplus_back, EACH_ALGORITHM) {
    use(per_minute(row, 10));
    const pat_verdict spent = check(4);
    db_set_full(true);
    RUN_FAILS(db, pat_ratelimit_settle(limiter, ANN, &spent, 5, NULL), PAT_EFULL);
    EXPECT_INT(settle(spent, 1).remaining, 9);
}

TEST(a_settlement_whose_reply_is_lost_is_not_sent_again) {
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    pat_verdict verdict;
    use(per_minute(PAT_TOKEN_BUCKET, 10));
    RUN_OK(client, pat_ratelimit_settle(limiter, ANN, &(pat_verdict){0}, 1, &verdict));
    proxy_inject(link, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA", .times = 1});
    RUN_FAILS(client, pat_ratelimit_settle(limiter, ANN, &verdict, 4, NULL), PAT_EINDOUBT);
    RUN_OK(client, pat_ratelimit_peek(limiter, ANN, 1, &verdict));
    EXPECT_INT(verdict.remaining, 6);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}
