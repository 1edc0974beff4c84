/* Deciding in the process while the server cannot. A full server is the quickest outage to make. */
#include "rig.h"

#include <stdatomic.h>

static pat_fallback *fallback;

static void setup(void) {
    rig_setup();
    fallback = MUST_MAKE(pat_fallback_new, 64);
}

static void teardown(void) {
    pat_fallback_free(fallback);
    rig_teardown();
}

DEPLOYMENT_FIXTURE(setup, teardown)

static pat_ratelimit *use_with_fallback(pat_ratelimit_options options, int64_t limit) {
    options.fallback = fallback;
    options.fallback_limit = limit;
    return use(options);
}

TEST(the_process_enforces_its_own_limit_until_the_server_is_back, .rows = ALGORITHMS + 1) {
    const int64_t window_ms = row < ALGORITHMS ? MINUTE_MS : 31 * DAY_MS;
    use_with_fallback(row < ALGORITHMS ? per_minute(row, 10) : per_period(PAT_MONTHLY, 10, 0), 3);
    EXPECT(!check(1).degraded);
    db_set_full(true);
    const pat_verdict admitted = check(2), denied = check(2);
    EXPECT(admitted.allowed && admitted.degraded && admitted.spent == 2);
    EXPECT(admitted.limit == 3 && admitted.remaining == 1);
    EXPECT(!denied.allowed && denied.degraded && denied.retry_after_ms == window_ms);
    EXPECT(check_for(BOB, 3).allowed);
    clock_now.now_ms += window_ms - 1;
    EXPECT_INT(flood(5), 1);
    clock_now.now_ms += window_ms;
    EXPECT_INT(flood(5), 3);

    pat_stats stats;
    pat_client_stats(db, &stats);
    EXPECT_INT(stats.degraded, 13);
    db_set_full(false);
    const pat_verdict again = check(1);
    EXPECT(again.allowed && !again.degraded && again.limit == 10);
}

TEST(a_list_spends_all_or_nothing_and_may_mix_policies) {
    pat_ratelimit_options open = per_minute(PAT_TOKEN_BUCKET, 1);
    open.fail_open = true;
    pat_charge charges[] = {{use_with_fallback(per_minute(PAT_SLIDING_WINDOW, 10), 0), ANN, 2},
                            {use(open), ANN, 1},
                            {use_with_fallback(per_minute(PAT_FIXED_WINDOW, 10), 3), ANN, 2}};
    pat_verdicts verdicts;
    db_set_full(true);
    for (int i = 0; i < 3; i++) {
        RUN_OK(db, ratelimit_check_all(charges, 3, &verdicts));
        EXPECT(verdicts.degraded && verdicts.allowed == (i == 0));
        EXPECT(verdicts.each[0].remaining == 8 && verdicts.each[0].spent == (i == 0 ? 2 : 0));
    }
    EXPECT_INT(verdicts.decisive, 2);
    charges[1].limiter = use(per_minute(PAT_TOKEN_BUCKET, 1));
    RUN_FAILS(db, ratelimit_check_all(charges, 3, &verdicts), PAT_EFULL);
}

TEST(what_the_process_admitted_is_refunded_there_and_settled_on_the_server, EACH_ALGORITHM) {
    use_with_fallback(per_minute(row, 20), 6);
    check(5);
    db_set_full(true);
    const pat_verdict first = check(2), second = check(2), third = check(2);
    refund(first, 2);
    const pat_verdict standing = settle(second, 3);
    EXPECT(standing.degraded && standing.remaining == 1);
    db_set_full(false);
    EXPECT_INT(settle(third, 1).remaining, 14);
    db_set_full(true);
    EXPECT_INT(flood(5), 2);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    EXPECT_INT(flood(9), 6);
}

TEST(a_flood_of_subjects_does_not_free_one_that_is_refused) {
    use_with_fallback(per_minute(PAT_FIXED_WINDOW, 10), 3);
    db_set_full(true);
    check(3);
    for (int i = 0; i < 1000; i++)
        EXPECT(check_for(pat_cstr(text("stranger%d", i)), 1).allowed);
    EXPECT(!check(1).allowed);
}

TEST(no_window_holds_more_than_the_limit_and_each_wait_suffices) {
    enum { LIMIT = 30, CHECKS = 1500 };
    static int64_t admitted_ms[CHECKS];
    size_t count = 0;
    rng dice = rng_new(1);
    use_with_fallback(per_minute(PAT_SLIDING_WINDOW, LIMIT), 0);
    db_set_full(true);
    for (bool must_fit = false; count < CHECKS;) {
        const pat_verdict verdict = check(1);
        EXPECT(verdict.allowed || !must_fit);
        must_fit = !verdict.allowed;
        if (verdict.allowed) {
            EXPECT(count < LIMIT || clock_now.now_ms - admitted_ms[count - LIMIT] >= MINUTE_MS);
            admitted_ms[count++] = clock_now.now_ms;
        }
        clock_now.now_ms += must_fit ? verdict.retry_after_ms : rng_between(&dice, 0, 3000);
    }
    /* Joining entries costs less than a fifth of the rate. */
    EXPECT(clock_now.now_ms - NEW_YEAR_MS < CHECKS / LIMIT * MINUTE_MS * 5 / 4);
}

static atomic_int admitted;

static void check_often(size_t index, void *url) {
    (void)index;
    pat_client *const client =
        MUST_MAKE(pat_client_new, &(pat_client_options){.url = url, .timeout_ms = 5});
    for (int i = 0; i < 100; i++) {
        pat_verdict verdict;
        RUN_OK(client, ratelimit_check(limiter, ANN, 1, &verdict));
        admitted += verdict.allowed;
    }
    pat_client_free(client);
}

TEST(threads_without_a_server_share_one_limit, .threaded = true) {
    char url[32];
    (void)snprintf(url, sizeof url, "127.0.0.1:%d", port_reserve().number);
    use_with_fallback(on_server_time(PAT_SLIDING_WINDOW, 1000, DAY_MS), 250);
    pat_fallback_free(fallback); /* The limiter keeps it. */
    fallback = NULL;
    threads_join(threads_start(4, check_often, url));
    EXPECT_INT(admitted, 250);
}
