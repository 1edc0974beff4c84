/* Options change and keys disappear while a subject is being limited. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static void delete_key(const char *prefix) {
    const pat_str key = db_only_key(prefix);
    server_do(db_owner(key), "DEL %b", key.ptr, key.len);
}

static pat_ratelimit_options bucket_of_ten(int64_t limit) {
    pat_ratelimit_options options = on_server_time(PAT_TOKEN_BUCKET, limit, 10 * DAY_MS);
    options.burst = 10;
    return options;
}

TEST(a_slower_bucket_outlives_the_wait_that_it_tells, .rows = 3) {
    use(bucket_of_ten(2400)); /* It refills in an hour. */
    EXPECT(check(10).allowed);
    use(bucket_of_ten(10));
    const pat_verdict look = check(0);
    EXPECT_BETWEEN(look.more_after_ms, HOUR_MS - PATIENCE_MS, HOUR_MS + 2 * SECOND_MS);
    EXPECT_INT(look.reset_after_ms, look.more_after_ms);

    if (row == 0)
        EXPECT(!check(1).allowed);
    else if (row == 1)
        EXPECT_INT(flood(3), 0);
    else
        RUN_OK(db, ratelimit_check_all(&(pat_charge){limiter, ANN, 1}, 1, NULL));
    EXPECT(db_ttl_ms(db_only_key("")) > 10 * DAY_MS - PATIENCE_MS);
    EXPECT_BETWEEN(check(0).more_after_ms, DAY_MS - PATIENCE_MS, DAY_MS);
}

TEST(a_faster_bucket_refills_at_its_own_rate) {
    use(bucket_of_ten(10));
    EXPECT(check(10).allowed);
    use(bucket_of_ten(2400));
    EXPECT_BETWEEN(check(10).retry_after_ms, HOUR_MS - PATIENCE_MS, HOUR_MS);
    use(bucket_of_ten(10 * DAY_MS));
    WAIT_UNTIL(check(10).allowed);
}

/* The wait must be exact, whether the server or the cache tells it. */
static void expect_exact_wait(void) {
    const pat_verdict denial = check(1);
    EXPECT(!denial.allowed);
    EXPECT_INT(check(1).retry_after_ms, denial.retry_after_ms);
    clock_now.now_ms += denial.retry_after_ms - 1;
    EXPECT_INT(remaining(), 0);
    clock_now.now_ms++;
    EXPECT(check(1).allowed);
}

TEST(two_plans_share_a_count_and_a_cache, .rows = ALGORITHMS + 1) {
    pat_ratelimit_options small = per_minute(row < ALGORITHMS ? row : PAT_TOKEN_BUCKET, 4);
    small.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    pat_ratelimit_options large = small;
    *(row < ALGORITHMS ? &large.limit : &large.burst) = 10;
    use(small);
    EXPECT_INT(flood(6), 4);
    use(large);
    for (int i = 0; i < 6; i++, clock_now.now_ms += 100)
        EXPECT(check(1).allowed);
    EXPECT(!check(1).allowed);
    use(small);
    expect_exact_wait();
    pat_deny_cache_free(small.deny_cache);
}

TEST(a_block_keeps_its_length_when_block_ms_changes, .rows = 2) {
    pat_ratelimit_options options = on_server_time(PAT_FIXED_WINDOW, 1, AGES_MS);
    options.block_ms = HOUR_MS;
    use(options);
    EXPECT_INT(flood(2), 1);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    options.block_ms = row ? DAY_MS : 1;
    use(options);
    EXPECT_BETWEEN(check(1).retry_after_ms, HOUR_MS - PATIENCE_MS, HOUR_MS);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), HOUR_MS - PATIENCE_MS, HOUR_MS);
    options.block_ms = 0;
    use(options);
    EXPECT(check(1).allowed);
}

TEST(a_block_that_another_plan_begins_outdates_a_cached_wait) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 1);
    options.blocks = true;
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    pat_ratelimit *const lenient = use(options);
    EXPECT_INT(flood(2), 1);
    options.block_ms = HOUR_MS;
    use(options);
    EXPECT(check(1).blocked);
    limiter = lenient;
    EXPECT_INT(check(1).retry_after_ms, HOUR_MS);
    pat_deny_cache_free(options.deny_cache);
}

TEST(a_lost_count_gives_one_quota_and_no_more, EACH_ALGORITHM) {
    use(on_server_time(row, 3, AGES_MS));
    const pat_verdict spent = check(3);
    delete_key("");
    refund(spent, 3);
    EXPECT_INT(db_keys("").count, 0);
    EXPECT(check(1).allowed);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
    EXPECT_INT(flood(9), 2);
}

TEST(a_block_and_a_count_each_hold_without_the_other, EACH_ALGORITHM) {
    pat_ratelimit_options options = per_minute(row, 1);
    options.block_ms = HOUR_MS;
    use(options);
    EXPECT_INT(flood(2), 1);
    delete_key("api:block");
    const pat_str count_key = db_only_key("");
    EXPECT(check(1).blocked);
    server_do(db_owner(count_key), "DEL %b", count_key.ptr, count_key.len);
    EXPECT_INT(check(1).retry_after_ms, HOUR_MS);
}

TEST(a_counter_without_an_expiry_gets_one) {
    use(on_server_time(PAT_FIXED_WINDOW, 3, AGES_MS));
    check(3);
    const pat_str key = db_only_key("");
    server_do(db_owner(key), "PERSIST %b", key.ptr, key.len);
    const pat_verdict denial = check(1);
    EXPECT(!denial.allowed);
    EXPECT_BETWEEN(db_ttl_ms(key), denial.retry_after_ms - PATIENCE_MS, denial.retry_after_ms + 1);
}

/* Costs differ, and half of the checks are denied. */
TEST(a_burst_on_one_subject_takes_a_few_commands_for_each_check, .rows = 2 * ALGORITHMS) {
    enum { CHECKS = 4000 };
    static pat_op ops[CHECKS];
    pat_ratelimit_options options = on_server_time(row / 2, CHECKS, AGES_MS);
    options.blocks = row % 2;
    use(options);
    check(1);
    const server *const owner = db_owner(db_only_key(""));
    const int64_t before = server_info(owner, "total_commands_processed");
    for (size_t i = 0; i < CHECKS; i++)
        ops[i] = ratelimit_check(limiter, ANN, 1 + (int64_t)i % 3, NULL);
    RUN_ALL_OK(db, ops, CHECKS);
    EXPECT_BETWEEN(server_info(owner, "total_commands_processed") - before, 1, 3 * CHECKS);
    EXPECT_INT(remaining(), 0);
}
