/* Giving back what a check spent. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

TEST(a_refund_returns_no_more_than_was_spent, .rows = 2 * ALGORITHMS) {
    use(row % 2 ? on_server_time(row / 2, 10, AGES_MS) : per_minute(row / 2, 10));
    check(3);
    refund(check(4), 1);
    EXPECT_INT(remaining(), 4);
    refund(check(2), 100);
    EXPECT_INT(remaining(), 4);
    refund(check(5), 5);
    refund(check(0), 5);
    EXPECT_INT(remaining(), 4);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
}

TEST(a_late_refund_returns_nothing, EACH_ALGORITHM) {
    use(per_minute(row, 2));
    const pat_verdict old = check(1);
    clock_now.now_ms += old.reset_after_ms;
    refund(old, 1);
    EXPECT_INT(remaining(), 2);
    check(2);
    refund(old, 1);
    EXPECT_INT(remaining(), 0);
}

TEST(a_refund_creates_no_key, EACH_ALGORITHM) {
    use(per_minute(row, 2));
    const pat_verdict spent = check(1);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    refund(spent, 1);
    EXPECT_INT(db_keys("").count, 0);
}

/* Beyond some depth the oldest units are returned in place of the check's own. */
TEST(a_refund_far_down_a_sliding_window_errs_towards_the_limit, .rows = 2) {
    enum { ENTRIES = 400, COST = 3, LIMIT = ENTRIES * COST };
    const int refunded = row ? 10 : ENTRIES - 100;
    pat_verdict spent = {0};
    use(per_minute(PAT_SLIDING_WINDOW, LIMIT));
    for (int i = 0; i < ENTRIES; i++, clock_now.now_ms++) {
        const pat_verdict verdict = check(COST);
        spent = i == refunded ? verdict : spent;
    }
    refund(spent, 2);
    EXPECT_INT(remaining(), 2);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
    for (int i = 0; i < ENTRIES; i++) {
        clock_now.now_ms = NEW_YEAR_MS + MINUTE_MS + i;
        const int64_t expired = (i + 1) * COST;
        EXPECT_INT(remaining(), expired + (row == 0 && i < refunded ? 2 : 0));
    }
}
