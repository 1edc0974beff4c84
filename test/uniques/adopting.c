/* HyperLogLogs that other code writes with PFADD, under keys of its own. */
#include "support/test.h"

#define NOBODY S("")
#define TODAY "visitors:2024-01-01"

static fake_clock time_now;
static pat_uniques *days, *other;

static pat_uniques *adopt(const char *key_template, pat_period period, int64_t keep_periods) {
    const pat_uniques_options options = {.key_template = key_template,
                                         .period = period,
                                         .keep_periods = keep_periods,
                                         .clock = fake_clock_start(&time_now, NEW_YEAR_MS)};
    return MUST_MAKE(pat_uniques_new, &options);
}

static void setup(void) {
    days = adopt("visitors:<%Y-%m-%d>", PAT_DAILY, 0);
    other = NULL;
}

static void teardown(void) {
    pat_uniques_free(days);
    pat_uniques_free(other);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static void other_code_adds(const char *key, const char *member) {
    server_do(db_owner(pat_cstr(key)), "PFADD %s %s", key, member);
}

static int64_t count(const pat_uniques *uniques, int periods) {
    int64_t estimate;
    RUN_OK(db, uniques_count(uniques, NOBODY, periods, &estimate));
    return estimate;
}

TEST(visitors_are_shared_with_other_code) {
    other_code_adds("visitors:2023-01-01", "dee");
    other_code_adds("visitors:2023-12-31", "ann");
    other_code_adds("visitors:2023-12-30", "cy");
    RUN_OK(db, uniques_add(days, NOBODY, &S("ann"), 1));
    other_code_adds(TODAY, "bob");
    EXPECT_INT(count(days, 1), 2);
    EXPECT_INT(count(days, 2), 2);
    EXPECT_INT(count(days, 7), 3);
    EXPECT_INT(count(days, 365), 3);
    EXPECT_INT(count(days, 366), 4);
    EXPECT_INT(db_keys("").count, 4);
    EXPECT_INT(db_ttl_ms(S(TODAY)), -1);
    RUN_FAILS(db, uniques_count(days, S("page"), 7, NULL), PAT_EINVAL);
    RUN_OK(db, uniques_delete(days, NOBODY, NULL));
    EXPECT_INT(count(days, 1), 0);
}

TEST(a_range_may_be_a_clients_first_call_and_sees_the_add_before_it) {
    const pat_client_options options = db_options();
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    int64_t estimate;
    other_code_adds("visitors:2023-12-30", "cy");
    for (int round = 0; round < 2; round++) {
        const pat_str member = pat_cstr(text("%d", round));
        pat_op ops[] = {uniques_add(days, NOBODY, &member, 1),
                        uniques_count(days, NOBODY, 7, &estimate)};
        RUN_ALL_OK(client, ops, COUNT_OF(ops));
        EXPECT_INT(estimate, 2 + round);
    }
    pat_client_free(client);
}

TEST(full_sketches_in_any_slots_count_as_they_would_in_one) {
    enum { DAYS = 5, EACH = 3000 };
    static pat_str members[EACH];
    other = adopt("{visitors}:<%Y-%m-%d>", PAT_DAILY, 0);
    for (int day = 0; day < DAYS; day++) {
        time_now.now_ms += DAY_MS;
        for (int i = 0; i < EACH; i++)
            members[i] = pat_cstr(text("%d", day * EACH / 2 + i));
        RUN_OK(db, uniques_add(days, NOBODY, members, EACH));
        RUN_OK(db, uniques_add(other, NOBODY, members, EACH));
    }
    EXPECT_BETWEEN(count(other, DAYS), 8700, 9300);
    EXPECT_INT(db_calls("get"), 0);
    EXPECT_INT(count(days, DAYS), count(other, DAYS));
}

TEST(adopted_and_own_keys_merge_either_way) {
    const pat_uniques_options own = {
        .name = "seen", .period = PAT_MONTHLY, .clock = fake_clock_start(&time_now, NEW_YEAR_MS)};
    pat_uniques *const month = MUST_MAKE(pat_uniques_new, &own);
    int64_t estimate;
    other = adopt("visitors:all", PAT_ALL_TIME, 0);
    other_code_adds(TODAY, "ann");
    other_code_adds("visitors:2024-01-31", "bob");
    other_code_adds("visitors:all", "cy");
    RUN_OK(db, uniques_merge(month, days, NOBODY, &estimate));
    EXPECT_INT(estimate, 2);
    RUN_OK(db, uniques_merge(other, month, NOBODY, &estimate));
    EXPECT_INT(estimate, 3);
    EXPECT_INT(server_integer(db_owner(S("visitors:all")), "PFCOUNT visitors:all"), 3);
    EXPECT_INT(db_keys("").count, 4);
    pat_uniques_free(month);
}

TEST(keep_periods_gives_an_expiry_only_to_new_keys, .rows = 4) {
    const pat_str week = S("visitors:week:2024-01");
    const bool exists = row % 2, merges = row / 2;
    other = adopt("visitors:week:<%G-%V>", PAT_WEEKLY, 2);
    other_code_adds(TODAY, "ann");
    if (exists)
        other_code_adds(week.ptr, "ann");
    RUN_OK(db, merges ? uniques_merge(other, days, NOBODY, NULL)
                      : uniques_add(other, NOBODY, &S("ann"), 1));
    EXPECT_INT(count(other, 1), 1);
    EXPECT(exists ? db_ttl_ms(week) == -1 : db_ttl_ms(week) > 14 * DAY_MS);
}

TEST(other_data_in_a_range_is_an_error_and_leaves_nothing, .rows = 2) {
    server_do(db_owner(S(TODAY)), row ? "SET " TODAY " words" : "SADD " TODAY " ann");
    RUN_FAILS(db, uniques_count(days, NOBODY, 7, NULL), PAT_EDATA);
    EXPECT_STR(db_only_key(""), S(TODAY));
}
