/* Periods, series and how long they are kept. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

#define SKEW_MS (10 * MINUTE_MS)

static pat_counter_options daily(int64_t keep_periods) {
    return (pat_counter_options){
        .period = PAT_DAILY, .clock = test_clock, .keep_periods = keep_periods};
}

TEST(a_series_has_every_period_oldest_first) {
    pat_counter_point points[4];
    use(daily(0));
    add(ANN, 1);
    time_now.now_ms += DAY_MS - 1;
    EXPECT_INT(add(ANN, 1), 2);
    time_now.now_ms += DAY_MS + 1;
    EXPECT_INT(add(ANN, 7), 7);
    RUN_OK(db, counter_series(counter, ANN, 4, points));
    const int64_t wanted[] = {0, 2, 0, 7};
    for (int i = 0; i < 4; i++) {
        EXPECT_INT(points[i].start_ms, NEW_YEAR_MS + (i - 1) * DAY_MS);
        EXPECT_INT(points[i].value, wanted[i]);
    }
    EXPECT_STR(db_keys("").keys[0], S("hits:count@2024-01-01{:ann}"));
}

TEST(a_pinned_handle_reads_and_writes_its_period) {
    pat_counter_options options = daily(3);
    pat_counter_point points[2];
    use(options);
    add(ANN, 5);
    time_now.now_ms += 2 * DAY_MS;
    options.pinned_ms = NEW_YEAR_MS + HOUR_MS;
    use(options);
    EXPECT_INT(add(ANN, 1), 6);
    EXPECT_MENTIONS(RUN_FAILS(db, counter_series(counter, ANN, 2, points), PAT_EINVAL),
                    "2023-12-31 is no longer kept");
    time_now.now_ms += DAY_MS;
    RUN_FAILS(db, counter_get(counter, ANN, NULL), PAT_EINVAL);
    RUN_FAILS(db, counter_add(counter, ANN, 1, NULL), PAT_EINVAL);
}

TEST(forty_periods_are_kept_by_default) {
    use(daily(0));
    RUN_OK(db, counter_series(counter, ANN, 40, NULL));
    RUN_FAILS(db, counter_series(counter, ANN, 41, NULL), PAT_EINVAL);
    use(daily(PAT_OFF));
    add(ANN, 1);
    EXPECT_INT(db_ttl_ms(db_only_key("")), -1);
    RUN_OK(db, counter_series(counter, ANN, 400, NULL));
}

TEST(every_way_to_make_a_key_sets_its_expiry) {
    const pat_total total = {S("n"), 1};
    pat_counter_options options = daily(2);
    use(options);
    add(S("one"), 1);
    add(S("zero"), 0);
    add(S("huge"), INT64_MAX - 1);
    pat_op ops[] = {counter_add(counter, S("a}1"), 2, NULL),
                    counter_add(counter, S("a}2"), 3, NULL),
                    counter_add_once(counter, S("once"), 1, S("id"), NULL),
                    counter_set(counter, S("set"), 1, 0),
                    counter_create(counter, S("create"), 1, 0, NULL),
                    counter_add_totals(counter, S("add"), &total, 1, NULL),
                    counter_set_totals(counter, S("set"), &total, 1, 0)};
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    const key_list lists[] = {db_keys("hits:count@"), db_keys("hits:count-totals@")};
    EXPECT_INT(lists[0].count + lists[1].count, 10);
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            EXPECT_BETWEEN(db_ttl_ms(lists[list].keys[i]), 2 * DAY_MS, 2 * DAY_MS + SKEW_MS);
}

TEST(the_expiry_is_fixed_however_often_it_is_written) {
    use((pat_counter_options){.period = PAT_DAILY, .pinned_ms = INT64_C(4102444800000)});
    const pat_str key = S("hits:count@2100-01-01{:ann}");
    for (int i = 0; i < 3; i++) {
        add(ANN, 1);
        EXPECT_INT(server_integer(db_owner(key), "PEXPIRETIME %s", key.ptr),
                   INT64_C(4102444800000) + 40 * DAY_MS + SKEW_MS);
    }
}

TEST(a_seed_of_zero_keeps_its_own_expiry) {
    use(daily(0));
    RUN_OK(db, counter_set(counter, ANN, 0, HOUR_MS));
    add(ANN, 1);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), 1, HOUR_MS);
}

TEST(a_zone_moves_midnight) {
    pat_counter_options options = daily(0);
    options.zone.offset_minutes = -300;
    use(options);
    add(ANN, 1);
    EXPECT_STR(db_only_key(""), S("hits:count@2023-12-31-0500{:ann}"));
    time_now.now_ms += 5 * HOUR_MS;
    EXPECT_INT(get(ANN), 0);
}
