/* Sets that other code writes with SADD, under keys of its own. */
#include "helpers.h"

#define NOBODY S("")
#define TODAY "online:2024-01-01"

static fake_clock time_now;

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static pat_membership *adopt_days(int64_t keep_periods) {
    const pat_membership_options options = {.key_template = "online:<%Y-%m-%d>",
                                            .period = PAT_DAILY,
                                            .keep_periods = keep_periods,
                                            .clock = fake_clock_start(&time_now, NEW_YEAR_MS)};
    return MUST_MAKE(pat_membership_new, &options);
}

static void other_code_adds(const char *key, const char *member) {
    server_do(db_owner(pat_cstr(key)), "SADD %s %s", key, member);
}

TEST(a_daily_set_is_shared_with_other_code) {
    pat_membership *const days = adopt_days(0);
    const pat_str members[] = {S("ann"), S("bob")};
    int64_t number;
    bool found;
    pat_members page;
    other_code_adds(TODAY, "ann");
    RUN_OK(db, membership_add(days, NOBODY, members, 2, &number));
    EXPECT_INT(number, 1);
    other_code_adds(TODAY, "cy");
    RUN_OK(db, membership_contains(days, NOBODY, S("cy"), &found));
    RUN_OK(db, membership_count(days, NOBODY, &number));
    EXPECT(found && number == 3);
    RUN_OK(db, membership_remove(days, NOBODY, members, 2, NULL));
    RUN_OK(db, membership_scan(days, NOBODY, 0, 10, &page));
    EXPECT_INT(page.count, 1);
    EXPECT_STR(page.members[0], S("cy"));
    pat_members_clear(&page);
    EXPECT_INT(db_ttl_ms(S(TODAY)), -1);
    EXPECT_MENTIONS(RUN_FAILS(db, membership_count(days, S("site"), NULL), PAT_EINVAL),
                    "<subject>");
    RUN_OK(db, membership_delete(days, NOBODY, NULL));
    EXPECT_INT(db_keys("").count, 0);
    pat_membership_free(days);
}

static const char *const targets[] = {"kept", "{kept}:all", "odd}key", ""};

TEST(adopted_sets_of_any_age_are_combined_and_stored, .rows = COUNT_OF(targets)) {
    pat_membership *const days = adopt_days(0), *const any =
                                                    MUST_MAKE(pat_membership_new,
                                                              &(pat_membership_options){
                                                                  .key_template = "<subject>"});
    const pat_set sets[] = {{days, NOBODY, 0}, {days, NOBODY, 365}},
                  into = {any, pat_cstr(targets[row]), 0};
    int64_t size;
    other_code_adds(TODAY, "ann");
    other_code_adds(TODAY, "bob");
    other_code_adds("online:2023-01-01", "bob");
    other_code_adds("online:2023-01-01", "cy");
    RUN_OK(db, membership_count_intersection(sets, 2, &size));
    EXPECT_INT(size, 1);
    RUN_OK(db, membership_count_union(sets, 2, &size));
    EXPECT_INT(size, 3);
    RUN_OK(db, membership_store_union(into, sets, 2, 0, NULL));
    EXPECT_INT(server_integer(db_owner(into.subject), "SCARD %s", targets[row]), 3);
    RUN_OK(db, membership_store_intersection(sets[0], sets, 2, 0, NULL));
    EXPECT_INT(server_integer(db_owner(S(TODAY)), "SCARD " TODAY), 1);
    EXPECT_INT(db_ttl_ms(S(TODAY)), -1);
    EXPECT_INT(db_keys("").count, 3);
    pat_membership_free(days);
    pat_membership_free(any);
}

TEST(keep_periods_gives_an_expiry_only_to_new_keys, .rows = 4) {
    pat_membership *const days = adopt_days(2);
    const bool exists = row % 2;
    pat_op ops[20];
    const size_t count = row / 2 ? COUNT_OF(ops) : 1;
    if (exists)
        other_code_adds(TODAY, "ann");
    for (size_t i = 0; i < count; i++)
        ops[i] = membership_add(days, NOBODY, &S("bob"), 1, NULL);
    RUN_ALL_OK(db, ops, count);
    EXPECT(exists ? db_ttl_ms(S(TODAY)) == -1 : db_ttl_ms(S(TODAY)) > 2 * DAY_MS);
    pat_membership_free(days);
}
