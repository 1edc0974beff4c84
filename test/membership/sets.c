/* One set. */
#include "helpers.h"

#define RED S("red")

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static bool has(const pat_membership *sets, pat_str member) {
    bool found;
    RUN_OK(db, membership_contains(sets, RED, member, &found));
    return found;
}

TEST(members_come_and_go) {
    const pat_str members[] = {S("a"), S("a\0b"), S(""), S("a")};
    int64_t changed;
    bool existed;
    RUN_OK(db, membership_add(family, RED, members, 4, &changed));
    EXPECT_INT(changed, 3);
    RUN_OK(db, membership_add(family, RED, members, 1, &changed));
    EXPECT_INT(changed, 0);
    EXPECT_STR(db_only_key(""), S("tags:set{:red}"));
    EXPECT_INT(db_ttl_ms(db_only_key("")), -1);
    RUN_OK(db, membership_remove(family, RED, members, 1, &changed));
    EXPECT_INT(changed, 1);
    EXPECT(!has(family, members[0]) && has(family, members[1]) && has(family, members[2]));
    RUN_OK(db, membership_add(family, RED, NULL, 0, &changed));
    RUN_OK(db, membership_remove(family, RED, NULL, 0, &changed));
    EXPECT_INT(size_of(db, "red"), 2);
    RUN_OK(db, membership_delete(family, RED, &existed));
    EXPECT(existed);
    EXPECT_INT(db_keys("").count, 0);
}

/* All the subjects have the hash tag ":a". */
TEST(adds_without_a_result_become_one_for_each_set, .rows = 2) {
    enum { ADDS = 60 };
    const pat_str subjects[] = {S("a}1"), S("a}2"), S("a}text")};
    pat_op ops[ADDS];
    pat_error errs[ADDS];
    int64_t size;
    fake_clock time_now;
    SKIP_UNLESS(!db_tags_end_at_last_brace());
    const pat_membership_options options = {.name = "tags",
                                            .period = row ? PAT_DAILY : PAT_ALL_TIME,
                                            .clock = fake_clock_start(&time_now, NEW_YEAR_MS)};
    pat_membership *const sets = MUST_MAKE(pat_membership_new, &options);
    RUN_OK(db, membership_add(sets, subjects[2], subjects, 1, NULL));
    const pat_str spoiled = db_only_key("");
    server_do(db_owner(spoiled), "SET %s text", spoiled.ptr);
    db_do("CONFIG RESETSTAT");
    for (int i = 0; i < ADDS; i++) {
        const pat_str pair[] = {member_for(i), member_for(ADDS + i % 3)};
        ops[i] = membership_add(sets, subjects[i % 3], pair, 2, NULL);
    }
    EXPECT_STATUS(pat_run_all(db, ops, ADDS, errs), PAT_EPARTIAL);
    for (int i = 0; i < ADDS; i++)
        EXPECT_OUTCOME(errs[i], i % 3 == 2 ? PAT_EDATA : PAT_OK);
    EXPECT_BETWEEN(db_calls("sadd"), 2, 3);
    for (size_t i = 0; i < 2; i++) {
        RUN_OK(db, membership_count(sets, subjects[i], &size));
        EXPECT_INT(size, ADDS / 3 + 1);
        EXPECT_INT(db_ttl_ms(db_keys("").keys[i]) > 0, row);
    }
    EXPECT_INT(db_ttl_ms(spoiled), -1);
    pat_membership_free(sets);
}

TEST(adds_to_one_lasting_set_become_one_command) {
    enum { ADDS = 5 };
    pat_op ops[ADDS];
    for (int i = 0; i < ADDS; i++) {
        const pat_str member = member_for(i);
        ops[i] = membership_add(family, RED, &member, 1, NULL);
    }
    RUN_ALL_OK(db, ops, ADDS);
    EXPECT_INT(db_calls("sadd"), 1);
    EXPECT_INT(db_calls("evalsha") + db_calls("eval"), 0);
    EXPECT_INT(size_of(db, "red"), ADDS);
}

TEST(a_scan_gives_each_member_once) {
    static int times[UNIVERSE];
    pat_members page;
    RUN_OK(db, membership_scan(family, RED, 0, 10, &page));
    EXPECT_ZEROED(page);
    fill(db, "red", 0, UNIVERSE);
    scan_all(db, "red", times);
    for (int i = 0; i < UNIVERSE; i++)
        EXPECT_INT(times[i], 1);
    RUN_OK(db, membership_scan(family, RED, 0, 10, NULL));
}

TEST(each_period_has_a_set_that_expires) {
    fake_clock time;
    const pat_membership_options options = {.name = "active",
                                            .period = PAT_DAILY,
                                            .clock = fake_clock_start(&time, NEW_YEAR_MS),
                                            .keep_periods = 3};
    pat_membership *const days = MUST_MAKE(pat_membership_new, &options);
    const pat_str members[] = {S("a"), S("b"), S("c")};
    RUN_OK(db, membership_add(days, RED, members, 2, NULL));
    EXPECT_STR(db_only_key(""), S("active:set@2024-01-01{:red}"));
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), 3 * DAY_MS, 3 * DAY_MS + HOUR_MS);
    time.now_ms += DAY_MS;
    EXPECT(!has(days, members[0]));
    RUN_OK(db, membership_add(days, RED, members + 1, 2, NULL));

    pat_set both[] = {{days, RED, 0}, {days, RED, 1}};
    int64_t size;
    RUN_OK(db, membership_count_union(both, 2, &size));
    EXPECT_INT(size, 3);
    RUN_OK(db, membership_store_intersection((pat_set){days, S("loyal"), 1}, both, 2, 0, &size));
    EXPECT_INT(size, 1);
    EXPECT_BETWEEN(db_ttl_ms(S("active:set@2024-01-01{:loyal}")), 2 * DAY_MS, 2 * DAY_MS + HOUR_MS);
    both[1].periods_ago = 3;
    EXPECT_MENTIONS(RUN_FAILS(db, membership_count_union(both, 2, NULL), PAT_EINVAL),
                    "no longer kept");
    pat_membership_free(days);
}

static int64_t tick_over_midnight(void *readings) {
    return NEW_YEAR_MS - 1 + (*(int *)readings)++;
}

TEST(the_sets_of_one_operation_agree_on_the_day) {
    int readings = 0;
    const pat_membership_options options = {
        .name = "active", .period = PAT_DAILY, .clock = {tick_over_midnight, &readings}};
    pat_membership *const days = MUST_MAKE(pat_membership_new, &options);
    const pat_set sets[] = {{days, RED, 0}, {days, RED, 1}};
    const pat_op op = membership_store_union((pat_set){days, S("all"), 0}, sets, 2, 0, NULL);
    pat_membership_free(days);
    RUN_OK(db, op);
    EXPECT_INT(readings, 1);
}

TEST(a_full_server_still_reads_and_removes) {
    const pat_set sets[] = {set_named("red"), set_named("blue")};
    const pat_str member = S("new");
    fill(db, "red", 0, 10);
    fill(db, "blue", 5, 15);
    db_set_full(true);
    RUN_FAILS(db, membership_add(family, RED, &member, 1, NULL), PAT_EFULL);
    RUN_FAILS(db, membership_store_union(sets[0], sets, 2, 0, NULL), PAT_EFULL);
    RUN_OK(db, membership_count_union(sets, 2, NULL));
    thin(db, "red", 0, 4);
    EXPECT_INT(size_of(db, "red"), 6);
}

TEST(bad_input_is_refused) {
    const pat_str broken = {NULL, 1};
    const pat_set good = set_named("red"), orphan = {0}, past = {family, RED, 1};
    const pat_op ops[] = {membership_add(NULL, RED, NULL, 0, NULL),
                          membership_add(family, RED, &broken, 1, NULL),
                          membership_remove(family, RED, NULL, 1, NULL),
                          membership_contains(family, RED, broken, NULL),
                          membership_count(family, broken, NULL),
                          membership_scan(family, RED, -1, 1, NULL),
                          membership_scan(family, RED, 0, 0, NULL),
                          membership_scan(family, RED, 0, PAT_MAX_BATCH + 1, NULL),
                          membership_count_union(NULL, 1, NULL),
                          membership_count_union(&good, 0, NULL),
                          membership_count_union(&good, PAT_MAX_SETS + 1, NULL),
                          membership_count_intersection(&orphan, 1, NULL),
                          membership_count_intersection(&past, 1, NULL),
                          membership_store_union(orphan, &good, 1, 0, NULL),
                          membership_store_union(past, &good, 1, 0, NULL),
                          membership_store_intersection(good, &good, 1, -1, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], PAT_EINVAL);
    MUST_REFUSE(pat_membership_new, NULL);
    MUST_REFUSE(pat_membership_new, &(pat_membership_options){.name = "a{b}"});
}
