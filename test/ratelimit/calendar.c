/* Windows that follow the calendar or an anchor. */
#include "rig.h"

#include <time.h>

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

/* Spends a limit of 1, which must come back at end_ms and no sooner, and moves the clock there. */
static void expect_renewal_at(int64_t end_ms) {
    EXPECT_INT(check(1).reset_after_ms, end_ms - clock_now.now_ms);
    clock_now.now_ms = end_ms - 1;
    EXPECT_INT(check(1).retry_after_ms, 1);
    clock_now.now_ms = end_ms;
}

TEST(a_quota_from_the_30th_renews_on_the_last_of_february, .rows = 2) {
    const int year = 2023 + row;
    use(per_period(PAT_MONTHLY, 1, utc(2022, 11, 30, 9)));
    clock_now.now_ms = utc(year, 1, 15, 0);
    expect_renewal_at(utc(year, 1, 30, 9));
    expect_renewal_at(utc(year, 2, 28 + row, 9));
    expect_renewal_at(utc(year, 3, 30, 9));
}

TEST(days_follow_summer_time) {
    live_in_berlin();
    pat_ratelimit_options options = per_period(PAT_DAILY, 1, 0);
    options.zone.local = true;
    use(options);
    clock_now.now_ms = utc(2024, 3, 30, 23);
    expect_renewal_at(utc(2024, 3, 31, 22));
    clock_now.now_ms = utc(2024, 10, 26, 22);
    EXPECT_INT(peek(1).period_ms, 25 * HOUR_MS);
    expect_renewal_at(utc(2024, 10, 27, 23));
}

TEST(an_anchor_shifts_a_plain_window_also_before_itself) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 1);
    options.anchor_ms = NEW_YEAR_MS + DAY_MS + 20500;
    use(options);
    expect_renewal_at(NEW_YEAR_MS + 20500);
    expect_renewal_at(NEW_YEAR_MS + 80500);
}

TEST(on_the_real_clock_a_counter_lasts_about_a_window, .rows = 2) {
    pat_ratelimit_options options = on_server_time(PAT_FIXED_WINDOW, 3, 0);
    options.period = PAT_MONTHLY;
    options.anchor_ms = (int64_t)time(NULL) * 1000 - HOUR_MS;
    options.blocks = row;
    use(options);
    const pat_verdict first = check(2);
    EXPECT_INT(flood(5), 1);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("api:dw")), first.reset_after_ms, 31 * DAY_MS + HOUR_MS);
    EXPECT_BETWEEN(first.period_ms - first.reset_after_ms, HOUR_MS, HOUR_MS + PATIENCE_MS);
    EXPECT_INT(settle(first, 1).remaining, 1);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    EXPECT_INT(remaining(), 3);
}

TEST(handles_made_for_each_customer_share_a_call) {
    enum { CUSTOMERS = 40 };
    pat_op ops[CUSTOMERS];
    pat_verdict verdicts[CUSTOMERS];
    for (int round = 0; round < 2; round++) { /* The first loads the script. */
        for (int i = 0; i < CUSTOMERS; i++) {
            pat_ratelimit_options options = per_period(PAT_MONTHLY, 5, utc(2023, 5, 2, i * 15));
            options.group = "one-slot";
            pat_ratelimit *const own = MUST_MAKE(pat_ratelimit_new, &options);
            ops[i] = ratelimit_check(own, pat_cstr(text("customer%d", i)), 1, &verdicts[i]);
            pat_ratelimit_free(own);
        }
        const int64_t before = db_calls("evalsha");
        RUN_ALL_OK(db, ops, CUSTOMERS);
        EXPECT(round == 0 || db_calls("evalsha") == before + 1);
    }
    for (int i = 0; i < CUSTOMERS; i++) {
        EXPECT_INT(verdicts[i].remaining, 3);
        EXPECT_INT(verdicts[i].reset_after_ms, utc(2024, 1, 2, i * 15) - NEW_YEAR_MS);
    }
}

TEST(a_month_goes_with_a_burst_limit_and_its_headers_are_exact) {
    const pat_charge charges[] = {{use(per_minute(PAT_TOKEN_BUCKET, 10)), ANN, 2},
                                  {use(per_period(PAT_MONTHLY, 3, 0)), ANN, 2}};
    pat_verdicts verdicts;
    pat_headers headers;
    char buffer[256];
    clock_now.now_ms = utc(2024, 2, 29, 23);
    for (int i = 0; i < 2; i++)
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT(!verdicts.allowed && verdicts.decisive == 1 && verdicts.each[0].remaining == 8);
    EXPECT_STATUS(pat_ratelimit_headers_all(charges, &verdicts, PAT_HEADERS_DRAFT_10, buffer,
                                            sizeof buffer, &headers, NULL),
                  PAT_OK);
    EXPECT_STR(headers.fields[0].value, S("3600"));
    EXPECT_STR(headers.fields[1].value, S("\"api-60s\";q=10;w=60, \"api-month\";q=3;w=2505600"));
    EXPECT_INT(check(1).remaining, 0);
}

TEST(two_periods_of_one_name_are_two_counts) {
    pat_charge charges[] = {{use(per_period(PAT_DAILY, 5, 0)), ANN, 1},
                            {use(per_period(PAT_MONTHLY, 9, 0)), ANN, 2}};
    RUN_OK(db, ratelimit_check_all(charges, 2, NULL));
    EXPECT_INT(remaining(), 7);
    charges[0].limiter = use(per_period(PAT_MONTHLY, 20, 0));
    EXPECT_INT(remaining(), 18);
    RUN_FAILS(db, ratelimit_check_all(charges, 2, NULL), PAT_EINVAL);
}

TEST(a_template_names_the_windows_start_in_the_zone, .rows = 2) {
    pat_ratelimit_options options = per_period(PAT_MONTHLY, 10, row ? utc(2023, 5, 29, 23) : 0);
    options.zone.offset_minutes = 120;
    options.key_template = "quota:<subject>:<%Y-%m-%d>";
    use(options);
    clock_now.now_ms = utc(2024, 2, 29, 22);
    const char *const key = row ? "quota:ann:2024-02-29" : "quota:ann:2024-03-01";
    server_do(db_owner(pat_cstr(key)), "SET %s 4", key);
    EXPECT_INT(settle(check(1), 3).remaining, 3);
}
