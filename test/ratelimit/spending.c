/* Checking one limit. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

TEST(a_denial_spends_nothing, EACH_ALGORITHM) {
    use(per_minute(row, 10));
    pat_verdict verdict = check(8);
    EXPECT(verdict.allowed && verdict.limit == 10 && verdict.remaining == 2 && verdict.spent == 8);
    EXPECT_INT(verdict.retry_after_ms, 0);
    verdict = check(5);
    EXPECT(!verdict.allowed && !verdict.never && verdict.remaining == 2 && verdict.spent == 0);
    EXPECT(check(2).allowed);
    EXPECT(check(0).allowed);
}

TEST(a_cost_above_the_limit_never_fits, EACH_ALGORITHM) {
    use(per_minute(row, 10));
    const pat_verdict verdict = check(100);
    EXPECT(!verdict.allowed && verdict.never && verdict.remaining == 10);
    EXPECT_INT(verdict.retry_after_ms, MINUTE_MS);
    EXPECT_INT(remaining(), 10);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(the_wait_suffices_and_no_shorter_one_does, EACH_ALGORITHM) {
    static const int64_t waits_ms[] = {[PAT_SLIDING_WINDOW] = 60000,
                                       [PAT_FIXED_WINDOW] = 45000,
                                       [PAT_SLIDING_COUNTER] = 45000 + 25715,
                                       [PAT_TOKEN_BUCKET] = 25715};
    use(per_minute(row, 7));
    clock_now.now_ms += 15 * SECOND_MS;
    EXPECT(check(7).allowed);
    EXPECT_INT(check(3).retry_after_ms, waits_ms[row]);
    clock_now.now_ms += waits_ms[row] - 1;
    EXPECT_INT(check(3).retry_after_ms, 1);
    clock_now.now_ms += 1;
    EXPECT(check(3).allowed);
}

TEST(only_a_fixed_window_doubles_at_its_edge, EACH_ALGORITHM) {
    static const int64_t allowed[] = {[PAT_SLIDING_WINDOW] = 100,
                                      [PAT_FIXED_WINDOW] = 200,
                                      [PAT_SLIDING_COUNTER] = 100,
                                      [PAT_TOKEN_BUCKET] = 101};
    use(per_minute(row, 100));
    clock_now.now_ms += 59 * SECOND_MS;
    const int64_t before = flood(100);
    clock_now.now_ms += SECOND_MS;
    EXPECT_INT(before + flood(100), allowed[row]);
}

TEST(the_servers_clock_frees_quota_and_keys_expire, EACH_ALGORITHM) {
    use(on_server_time(row, 1, 40));
    pat_verdict verdict;
    WAIT_UNTIL(!(verdict = check(1)).allowed);
    EXPECT_BETWEEN(verdict.retry_after_ms, 1, row == PAT_SLIDING_COUNTER ? 80 : 40);
    sleep_ms(verdict.retry_after_ms);
    EXPECT(check(1).allowed);
    const key_list keys = db_keys("");
    /* Two windows at most, rounded up to a whole second. */
    for (size_t i = 0; i < keys.count; i++)
        EXPECT(db_ttl_ms(keys.keys[i]) != -1 && db_ttl_ms(keys.keys[i]) <= 80 + SECOND_MS);
}

TEST(a_new_plan_keeps_what_was_spent, EACH_ALGORITHM) {
    use(per_minute(row, 100));
    EXPECT(check(80).allowed);
    use(per_minute(row, 200));
    EXPECT_INT(remaining(), 120);
    use(per_minute(row, 50));
    const pat_verdict verdict = check(1);
    EXPECT(!verdict.allowed && verdict.remaining == 0);
    clock_now.now_ms += verdict.retry_after_ms;
    EXPECT(check(1).allowed);
}

TEST(zero_denies_and_off_allows, EACH_ALGORITHM) {
    use(per_minute(row, 0));
    EXPECT(check(1).never && !check(1).allowed && !check(0).allowed);
    use(per_minute(row, PAT_OFF));
    const pat_verdict verdict = check(PAT_MAX_QUOTA);
    EXPECT(verdict.allowed && verdict.limit == PAT_OFF && verdict.remaining == INT64_MAX);
    EXPECT_INT(db_calls("evalsha"), 0);
}

TEST(the_largest_quota_is_exact_to_the_unit, .rows = 2 * ALGORITHMS) {
    pat_ratelimit_options options = per_minute(row / 2, PAT_MAX_QUOTA);
    options.window_ms = row % 2 ? PAT_MAX_DURATION_MS : 1;
    use(options);
    EXPECT_INT(check(PAT_MAX_QUOTA - 1).remaining, 1);
    EXPECT(!check(2).allowed);
    EXPECT(check(1).allowed);
    EXPECT(!check(1).allowed);
}

TEST(a_clock_that_goes_back_frees_nothing, EACH_ALGORITHM) {
    use(per_minute(row, 2));
    clock_now.now_ms += 30 * SECOND_MS;
    EXPECT(check(1).allowed);
    clock_now.now_ms -= 20 * SECOND_MS;
    EXPECT(check(1).allowed);
    const pat_verdict verdict = check(1);
    EXPECT(!verdict.allowed);
    clock_now.now_ms += verdict.retry_after_ms;
    EXPECT(check(1).allowed);
}

TEST(a_bucket_admits_its_burst_plus_the_refill) {
    pat_ratelimit_options options = per_minute(PAT_TOKEN_BUCKET, 60);
    options.burst = 5;
    use(options);
    EXPECT(check(6).never && check(0).limit == 5);
    int64_t allowed = 0;
    for (int second = 0; second <= 60; second++, clock_now.now_ms += SECOND_MS)
        allowed += flood(8);
    EXPECT_INT(allowed, 5 + 60);
}

TEST(a_bucket_does_not_round_its_interval) {
    pat_ratelimit_options options = per_minute(PAT_TOKEN_BUCKET, 3000001);
    options.window_ms = 7;
    use(options);
    EXPECT(check(options.limit).allowed);
    int64_t refilled = 0;
    for (int i = 0; i < 70; i++) {
        clock_now.now_ms++;
        refilled += check(remaining()).spent;
    }
    EXPECT_INT(refilled, 10 * options.limit);
}

TEST(a_sliding_counter_rounds_up_against_even_traffic, .rows = 3) {
    static const int64_t limits[] = {1, 2, 10}, percents[] = {50, 50, 91};
    enum { CHECKS = 600 };
    use(per_minute(PAT_SLIDING_COUNTER, limits[row]));
    clock_now.now_ms += SECOND_MS;
    int64_t allowed = 0;
    for (int i = 0; i < CHECKS; i++, clock_now.now_ms += MINUTE_MS / limits[row])
        allowed += check(1).allowed;
    EXPECT_BETWEEN(allowed * 100 / CHECKS, percents[row] - 1, percents[row] + 1);
}

TEST(a_null_subject_is_the_empty_one, EACH_ALGORITHM) {
    use(per_minute(row, 1));
    EXPECT(check_for(pat_cstr(NULL), 1).allowed);
    EXPECT(!check_for(S(""), 1).allowed);
}

TEST(reset_forgets_one_subject, EACH_ALGORITHM) {
    use(per_minute(row, 10));
    check(10);
    check_for(BOB, 10);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    EXPECT_INT(remaining(), 10);
    EXPECT_INT(check_for(BOB, 0).remaining, 0);
}
