/* Refusing repeats without asking the server. */
#include "rig.h"

#include <stdatomic.h>

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

/* The limiter keeps its cache alive. */
static pat_ratelimit *use_cached(pat_ratelimit_options options, size_t capacity) {
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, capacity);
    use(options);
    pat_deny_cache_free(options.deny_cache);
    return limiter;
}

TEST(a_flood_costs_the_server_nothing, .rows = 2 * ALGORITHMS) {
    use_cached(row % 2 ? on_server_time(row / 2, 3, AGES_MS) : per_minute(row / 2, 3), 0);
    EXPECT_INT(flood(4), 3);
    const int64_t calls = db_calls("evalsha");
    EXPECT_INT(flood(500), 0);
    const pat_verdict verdict = check(1);
    EXPECT(verdict.cached && verdict.limit == 3 && verdict.remaining == 0);
    EXPECT_INT(db_calls("evalsha"), calls);
    EXPECT(check_for(BOB, 1).allowed);
}

TEST(a_cheaper_request_that_fits_is_allowed, EACH_ALGORITHM) {
    use_cached(per_minute(row, 10), 0);
    check(8);
    EXPECT(!check(5).allowed);
    const pat_verdict verdict = check(5);
    EXPECT(verdict.cached && !verdict.allowed && verdict.remaining == 2);
    EXPECT(check(2).allowed);
    /* What the cache knew is out of date now. */
    const pat_verdict later = check(5);
    EXPECT_INT(later.remaining, 0);
    clock_now.now_ms += later.retry_after_ms;
    EXPECT(check(5).allowed);
}

TEST(a_cached_wait_suffices_on_server_time, EACH_ALGORITHM) {
    use_cached(on_server_time(row, 1, 40), 0);
    pat_verdict verdict;
    WAIT_UNTIL((verdict = check(1)).cached);
    sleep_ms(verdict.retry_after_ms);
    EXPECT(check(1).allowed);
}

TEST(only_changes_made_elsewhere_are_seen_late) {
    pat_ratelimit_options options = per_minute(PAT_SLIDING_WINDOW, 1);
    options.blocks = true;
    const pat_ratelimit *const elsewhere = use(options);
    use_cached(options, 0);
    const pat_verdict spent = check(1);
    EXPECT(!check(1).allowed);
    refund(spent, 1);
    EXPECT_INT(flood(2), 1);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    RUN_OK(db, ratelimit_block(limiter, ANN, PAT_FOREVER));
    EXPECT(check(1).blocked);
    const pat_verdict blocked = check(1);
    EXPECT(blocked.cached && blocked.blocked && blocked.never);
    RUN_OK(db, ratelimit_unblock(limiter, ANN, NULL));
    EXPECT_INT(flood(2), 1);

    RUN_OK(db, ratelimit_reset(elsewhere, ANN));
    EXPECT(check(1).cached);
    clock_now.now_ms += MINUTE_MS;
    EXPECT(check(1).allowed);
}

TEST(a_better_plan_is_not_refused_for_the_old_one) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 1);
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    use(options);
    EXPECT_INT(flood(2), 1);
    options.limit = 2;
    use(options);
    EXPECT(check(1).allowed);
    pat_deny_cache_free(options.deny_cache);
}

TEST(a_cached_denial_refuses_a_whole_list) {
    const pat_ratelimit *const small = use_cached(per_minute(PAT_TOKEN_BUCKET, 1), 0);
    const pat_charge charges[] = {{use(per_minute(PAT_FIXED_WINDOW, 10)), ANN, 1}, {small, ANN, 1}};
    pat_verdicts verdicts;
    for (int i = 0; i < 3; i++)
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT(!verdicts.allowed && verdicts.decisive == 1 && verdicts.each[1].cached);
    EXPECT_INT(verdicts.retry_after_ms, MINUTE_MS);
    EXPECT_INT(remaining(), 9);
}

TEST(a_list_is_told_its_longest_wait_whichever_limits_are_cached, .rows = 2) {
    pat_ratelimit_options daily = per_minute(PAT_FIXED_WINDOW, 1);
    daily.window_ms = DAY_MS;
    const pat_charge charges[] = {{use_cached(per_minute(PAT_TOKEN_BUCKET, 1), 0), ANN, 1},
                                  {row ? use_cached(daily, 0) : use(daily), ANN, 1}};
    pat_verdicts verdicts;
    for (int i = 0; i < 3; i++)
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT_INT(verdicts.retry_after_ms, DAY_MS);
    EXPECT_INT(verdicts.each[1].cached, row);
}

TEST(spending_from_another_count_keeps_a_denial) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 1);
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    pat_ratelimit *const exhausted = use(options);
    EXPECT_INT(flood(2), 1);
    options.window_ms = DAY_MS;
    use(options);
    EXPECT(check(1).allowed);
    limiter = exhausted;
    EXPECT(check(1).cached);
    pat_deny_cache_free(options.deny_cache);
}

TEST(a_full_cache_forgets_and_the_server_still_denies) {
    use_cached(per_minute(PAT_FIXED_WINDOW, 1), 8);
    int cached = 0;
    for (int pass = 0; pass < 3; pass++)
        for (int i = 0; i < 50; i++) {
            const pat_verdict verdict = check_for(pat_cstr(text("user%d", i)), 1);
            EXPECT_INT(verdict.allowed, pass == 0);
            cached += verdict.cached;
        }
    EXPECT_BETWEEN(cached, 1, 8);
    MUST_REFUSE(pat_deny_cache_new, SIZE_MAX);
}

static void hammer(size_t index, void *allowed) {
    static const char subjects[] = "abcdef";
    for (size_t i = 0; i < 300; i++)
        *(atomic_int *)allowed += check_for((pat_str){&subjects[(index + i) % 6], 1}, 1).allowed;
}

TEST(threads_share_a_cache, .threaded = true) {
    use_cached(per_minute(PAT_TOKEN_BUCKET, 20), 4);
    atomic_int allowed = 0;
    threads_join(threads_start(8, hammer, &allowed));
    EXPECT_INT(allowed, 6 * 20);
}
