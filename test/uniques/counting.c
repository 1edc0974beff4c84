/* Unique counts by period, over ranges and merged. Counts of a few members are exact. */
#include "support/test.h"

#define SITE S("site")

static fake_clock time_now;
static pat_clock test_clock;
static pat_uniques *handles[8];
static size_t handle_count;

static void setup(void) {
    test_clock = fake_clock_start(&time_now, NEW_YEAR_MS);
}

static void teardown(void) {
    while (handle_count > 0)
        pat_uniques_free(handles[--handle_count]);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static pat_uniques *use(pat_uniques_options options) {
    options.name = options.name ? options.name : "visitors";
    options.clock = test_clock;
    return handles[handle_count++] = MUST_MAKE(pat_uniques_new, &options);
}

static pat_uniques *by(pat_period period) {
    return use((pat_uniques_options){.period = period});
}

/* Each letter is a visitor. */
static void visit(const pat_uniques *uniques, const char *letters) {
    pat_str members[26];
    for (size_t i = 0; letters[i]; i++)
        members[i] = (pat_str){&letters[i], 1};
    RUN_OK(db, uniques_add(uniques, SITE, members, strlen(letters)));
}

static int64_t count(const pat_uniques *uniques, int periods) {
    int64_t estimate;
    RUN_OK(db, uniques_count(uniques, SITE, periods, &estimate));
    return estimate;
}

static int64_t merge(const pat_uniques *into, const pat_uniques *from) {
    int64_t estimate;
    RUN_OK(db, uniques_merge(into, from, SITE, &estimate));
    return estimate;
}

TEST(a_visitor_of_two_days_counts_once) {
    const pat_uniques *const days = by(PAT_DAILY);
    visit(days, "ab");
    const pat_str monday = db_only_key("");
    EXPECT_STR(monday, S("visitors:uniques@2024-01-01{:site}"));
    EXPECT_BETWEEN(db_ttl_ms(monday), 40 * DAY_MS, 40 * DAY_MS + HOUR_MS);
    time_now.now_ms += DAY_MS;
    visit(days, "bc");
    EXPECT_INT(count(days, 1), 2);
    EXPECT_INT(count(days, 2), 3);
    EXPECT_INT(count(days, 40), 3);
    EXPECT_INT(count(use((pat_uniques_options){.period = PAT_DAILY, .pinned_ms = NEW_YEAR_MS}), 1),
               2);
    EXPECT_MENTIONS(RUN_FAILS(db, uniques_count(days, SITE, 41, NULL), PAT_EINVAL),
                    "no longer kept");
}

TEST(the_largest_add_is_estimated_closely) {
    SKIP_UNLESS(!db_is_managed());
    static pat_str members[PAT_MAX_BATCH];
    const pat_uniques *const ever = by(PAT_ALL_TIME);
    bool existed;
    for (int i = 0; i < PAT_MAX_BATCH; i++)
        members[i] = pat_cstr(text("user:%d", i));
    visit(ever, "");
    EXPECT_INT(db_keys("").count, 0);
    RUN_OK(db, uniques_add(ever, SITE, members, PAT_MAX_BATCH));
    EXPECT_BETWEEN(count(ever, 1), 9800, 10200);
    EXPECT_INT(db_ttl_ms(db_only_key("")), -1);
    RUN_OK(db, uniques_delete(ever, SITE, &existed));
    EXPECT(existed);
    EXPECT_INT(count(ever, 1), 0);
}

TEST(adds_fuse) {
    const pat_uniques *const days = by(PAT_DAILY);
    pat_op ops[10];
    for (int i = 0; i < 10; i++) {
        const pat_str pair[] = {pat_cstr(text("a%d", i)), pat_cstr(text("b%d", i))};
        ops[i] = uniques_add(days, SITE, pair, 2);
    }
    RUN_ALL_OK(db, ops, 10);
    EXPECT_INT(db_calls("evalsha"), 1);
    EXPECT_INT(count(days, 1), 20);
}

TEST(a_week_gets_its_own_days_and_outlives_them) {
    const pat_uniques *const days = by(PAT_DAILY);
    const pat_uniques *const week = use(
        (pat_uniques_options){.name = "weekly", .period = PAT_WEEKLY, .pinned_ms = NEW_YEAR_MS});
    EXPECT_INT(merge(week, days), 0);
    EXPECT_INT(db_keys("").count, 0);
    time_now.now_ms = NEW_YEAR_MS - 1;
    visit(days, "x");
    time_now.now_ms = NEW_YEAR_MS;
    visit(days, "ab");
    EXPECT_INT(merge(week, days), 2);
    time_now.now_ms += 7 * DAY_MS - 1;
    visit(days, "bc");
    time_now.now_ms += 1;
    visit(days, "y");
    EXPECT_INT(merge(week, days), 3);
    EXPECT_INT(merge(week, days), 3);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("weekly")), 280 * DAY_MS, 280 * DAY_MS + HOUR_MS);

    time_now.now_ms = NEW_YEAR_MS + 40 * DAY_MS;
    EXPECT_MENTIONS(RUN_FAILS(db, uniques_merge(week, days, SITE, NULL), PAT_EINVAL),
                    "2024-01-01 is no longer kept");
    EXPECT_INT(count(week, 1), 3);
}

TEST(all_time_gets_one_period_at_a_time) {
    const pat_uniques *const days = by(PAT_DAILY), *const ever = by(PAT_ALL_TIME);
    visit(days, "ab");
    time_now.now_ms += DAY_MS;
    visit(days, "c");
    visit(ever, "z");
    EXPECT_INT(merge(ever, days), 2);
}

TEST(a_long_range_goes_in_steps_and_leaves_nothing) {
    enum { HOURS = 31 * 24 };
    const pat_uniques *const hours =
        use((pat_uniques_options){.period = PAT_HOURLY, .keep_periods = 1000});
    const pat_uniques *const direct = use((pat_uniques_options){.name = "direct"});
    static pat_op ops[2 * HOURS];
    for (int i = 0; i < HOURS; i++) {
        const pat_str members[] = {pat_cstr(text("%d", i)), S("regular")};
        time_now.now_ms = NEW_YEAR_MS + i * HOUR_MS;
        ops[i] = uniques_add(hours, SITE, members, 2);
        ops[HOURS + i] = uniques_add(direct, SITE, members, 2);
    }
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    const int64_t wanted = count(direct, 1), calls = db_calls("evalsha");
    EXPECT_INT(count(hours, HOURS), wanted);
    EXPECT(db_calls("evalsha") - calls > 10);
    EXPECT_INT(count(hours, 48), 49);
    EXPECT_INT(count(hours, 49), 50);
    EXPECT_INT(db_keys("visitors").count, HOURS);
    EXPECT_INT(merge(by(PAT_MONTHLY), hours), wanted);
    EXPECT_INT(db_keys("visitors").count, HOURS + 1);
    db_set_full(true);
    EXPECT_INT(count(hours, HOURS), wanted);
}

TEST(other_data_is_an_error_and_leaves_nothing) {
    const pat_uniques *const days =
        use((pat_uniques_options){.period = PAT_DAILY, .keep_periods = 100});
    const pat_str member = S("a");
    server_do(db_owner(S("{:site}")), "SET visitors:uniques@2024-01-01{:site} text");
    RUN_FAILS(db, uniques_add(days, SITE, &member, 1), PAT_EDATA);
    RUN_FAILS(db, uniques_count(days, SITE, 1, NULL), PAT_EDATA);
    RUN_FAILS(db, uniques_count(days, SITE, 100, NULL), PAT_EDATA);
    RUN_FAILS(db, uniques_merge(by(PAT_WEEKLY), days, SITE, NULL), PAT_EDATA);
    EXPECT_INT(db_keys("").count, 1);
}

TEST(a_lost_reply_is_sent_again) {
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    const pat_uniques *const hours =
        use((pat_uniques_options){.period = PAT_HOURLY, .keep_periods = PAT_OFF});
    const pat_str member = S("a");
    int64_t estimate;
    proxy_inject(link, (proxy_fault){.action = DROP_REPLY, .command = "PFADD"});
    RUN_OK(client, uniques_add(hours, SITE, &member, 1));
    proxy_inject(link,
                 (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA", .skip = 2, .times = 2});
    RUN_OK(client, uniques_merge(by(PAT_WEEKLY), hours, SITE, &estimate));
    EXPECT_INT(estimate, 1);
    EXPECT_INT(proxy_count(link).faults, 3);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}

TEST(bad_input_is_refused) {
    const pat_uniques *const days = by(PAT_DAILY), *const weeks = by(PAT_WEEKLY);
    const pat_uniques *const ever = by(PAT_ALL_TIME);
    const pat_uniques *const abroad =
        use((pat_uniques_options){.period = PAT_DAILY, .zone.offset_minutes = 60});
    const pat_str broken = {NULL, 1};
    const pat_op ops[] = {uniques_add(NULL, SITE, NULL, 0),
                          uniques_add(days, SITE, NULL, 1),
                          uniques_add(days, SITE, &broken, 1),
                          uniques_add(days, SITE, &broken, PAT_MAX_BATCH + 1),
                          uniques_count(days, broken, 1, NULL),
                          uniques_count(days, SITE, 0, NULL),
                          uniques_count(ever, SITE, 2, NULL),
                          uniques_merge(NULL, days, SITE, NULL),
                          uniques_merge(weeks, NULL, SITE, NULL),
                          uniques_merge(days, weeks, SITE, NULL),
                          uniques_merge(days, ever, SITE, NULL),
                          uniques_merge(by(PAT_MONTHLY), weeks, SITE, NULL),
                          uniques_merge(weeks, abroad, SITE, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], PAT_EINVAL);
    MUST_REFUSE(pat_uniques_new, NULL);
    MUST_REFUSE(pat_uniques_new, &(pat_uniques_options){.name = "a", .keep_periods = 2});
}
