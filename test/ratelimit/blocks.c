/* Blocking a subject, by request or for exceeding its limit. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static void use_blocks(pat_ratelimit_options options, int64_t block_ms) {
    options.blocks = true;
    options.block_ms = block_ms;
    use(options);
}

static bool unblock(void) {
    bool was_blocked;
    RUN_OK(db, ratelimit_unblock(limiter, ANN, &was_blocked));
    return was_blocked;
}

TEST(a_block_denies_until_it_ends_and_spends_nothing, EACH_ALGORITHM) {
    use_blocks(per_minute(row, 10), 0);
    RUN_OK(db, ratelimit_block(limiter, ANN, 5000));
    const pat_verdict verdict = check(1);
    EXPECT(!verdict.allowed && verdict.blocked && !verdict.never && verdict.remaining == 0);
    EXPECT_INT(verdict.retry_after_ms, 5000);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
    EXPECT(check_for(BOB, 1).allowed);
    clock_now.now_ms += 4999;
    EXPECT(check(0).blocked);
    clock_now.now_ms += 1;
    EXPECT(check(10).allowed);
    EXPECT(!check(1).blocked && !unblock());
}

TEST(a_block_for_good_outlasts_checks_and_resets, EACH_ALGORITHM) {
    use_blocks(per_minute(row, 10), SECOND_MS);
    RUN_OK(db, ratelimit_block(limiter, ANN, PAT_FOREVER));
    EXPECT(check(1).blocked);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    clock_now.now_ms += HOUR_MS;
    const pat_verdict verdict = check(1);
    EXPECT(verdict.blocked && verdict.never && verdict.retry_after_ms == MINUTE_MS);
    EXPECT_INT(db_ttl_ms(db_only_key("")), -1);
    EXPECT(unblock());
    EXPECT(check(10).allowed);
}

TEST(exceeding_the_limit_blocks_once, EACH_ALGORITHM) {
    use_blocks(per_minute(row, 3), HOUR_MS);
    EXPECT_INT(flood(3), 3);
    EXPECT(!check(0).blocked);
    EXPECT_INT(check(1).retry_after_ms, HOUR_MS);
    clock_now.now_ms += HOUR_MS - 1;
    EXPECT_INT(flood(5), 0);
    clock_now.now_ms += 1;
    EXPECT_INT(flood(5), 3);
    EXPECT(unblock());
    EXPECT_INT(remaining(), 0);
}

TEST(the_wait_covers_the_limit_when_the_block_is_shorter, EACH_ALGORITHM) {
    use_blocks(per_minute(row, 1), SECOND_MS);
    check(1);
    const pat_verdict verdict = check(1);
    EXPECT(verdict.blocked);
    clock_now.now_ms += verdict.retry_after_ms;
    EXPECT(check(1).allowed);
}

TEST(a_block_replaces_an_earlier_one_on_server_time) {
    use_blocks(on_server_time(PAT_TOKEN_BUCKET, 10, AGES_MS), 0);
    RUN_OK(db, ratelimit_block(limiter, ANN, HOUR_MS));
    EXPECT_BETWEEN(check(1).retry_after_ms, HOUR_MS - PATIENCE_MS, HOUR_MS);
    RUN_OK(db, ratelimit_block(limiter, ANN, 20));
    WAIT_UNTIL(db_keys("").count == 0);
    EXPECT(check(1).allowed);
}

TEST(limiters_of_one_name_share_blocks_even_without_a_limit) {
    use_blocks(per_minute(PAT_SLIDING_WINDOW, 1), PAT_FOREVER);
    EXPECT_INT(flood(2), 1);
    use_blocks(per_minute(PAT_FIXED_WINDOW, PAT_OFF), 0);
    EXPECT(check(1).blocked && check_for(BOB, 1).allowed);
}

TEST(in_a_list_only_the_exceeded_limit_blocks) {
    pat_ratelimit_options wide = per_minute(PAT_TOKEN_BUCKET, 10);
    wide.name = "wide";
    use_blocks(per_minute(PAT_SLIDING_WINDOW, 1), HOUR_MS);
    const pat_ratelimit *const narrow = limiter;
    use_blocks(wide, HOUR_MS);
    const pat_charge charges[] = {{limiter, ANN, 1}, {narrow, ANN, 1}};
    pat_verdicts verdicts;
    for (int i = 0; i < 3; i++)
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT(verdicts.decisive == 1 && verdicts.each[1].blocked);
    EXPECT_INT(remaining(), 9);
}

TEST(a_limiter_without_blocks_refuses_to_make_them) {
    use(per_minute(PAT_TOKEN_BUCKET, 10));
    EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_block(limiter, ANN, 1), PAT_EINVAL), "blocks");
    RUN_FAILS(db, ratelimit_unblock(limiter, ANN, NULL), PAT_EINVAL);
    use_blocks(per_minute(PAT_TOKEN_BUCKET, 10), 0);
    RUN_FAILS(db, ratelimit_block(limiter, ANN, 0), PAT_EINVAL);
}
