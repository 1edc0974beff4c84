/* Checking several limits together. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_ratelimit *member(const char *name, int algorithm, int64_t limit) {
    pat_ratelimit_options options = per_minute(algorithm, limit);
    options.name = name;
    options.group = "shop";
    return use(options);
}

static pat_verdicts check_all(const pat_charge *charges, size_t count) {
    pat_verdicts verdicts;
    RUN_OK(db, ratelimit_check_all(charges, count, &verdicts));
    EXPECT_INT(verdicts.count, count);
    return verdicts;
}

TEST(a_denied_user_spends_nothing_of_the_site, EACH_ALGORITHM) {
    const pat_ratelimit *const user = member("user", row, 2);
    const pat_charge charges[] = {{member("site", (row + 1) % ALGORITHMS, 10), S("all"), 1},
                                  {user, ANN, 1}};
    pat_op ops[20];
    pat_verdicts verdicts[COUNT_OF(ops)];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = ratelimit_check_all(charges, 2, &verdicts[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        EXPECT_INT(verdicts[i].allowed, i < 2);
        EXPECT_INT(verdicts[i].decisive, 1);
        EXPECT(verdicts[i].each[0].allowed && verdicts[i].each[0].spent == (i < 2));
    }
    EXPECT_INT(check_for(S("all"), 0).remaining, 8);
}

TEST(fused_lists_keep_their_own_subjects_and_costs, EACH_ALGORITHM) {
    const pat_ratelimit *const user = member("user", row, 5), *const site = member("site", row, 10);
    const pat_charge lists[3][2] = {{{user, ANN, 4}, {site, S("all"), 1}},
                                    {{user, ANN, 2}, {site, S("all"), 2}},
                                    {{user, BOB, 2}, {site, S("all"), 6}}};
    pat_op ops[3];
    pat_verdicts verdicts[3];
    for (size_t i = 0; i < 3; i++)
        ops[i] = ratelimit_check_all(lists[i], 2, &verdicts[i]);
    RUN_ALL_OK(db, ops, 3);
    EXPECT(verdicts[0].allowed && !verdicts[1].allowed && verdicts[2].allowed);
    EXPECT(verdicts[2].each[0].remaining == 3 && verdicts[2].each[1].remaining == 3);
}

TEST(the_longest_wait_decides, EACH_ALGORITHM) {
    pat_ratelimit_options daily = per_minute(row, 2);
    daily.window_ms = DAY_MS;
    const pat_charge charges[] = {{use(per_minute(row, 2)), ANN, 2}, {use(daily), ANN, 2}};
    EXPECT(check_all(charges, 2).allowed);
    const pat_verdicts verdicts = check_all(charges, 2);
    EXPECT(!verdicts.allowed && !verdicts.each[0].allowed && verdicts.decisive == 1);
    EXPECT(verdicts.retry_after_ms >= DAY_MS);
    clock_now.now_ms += verdicts.retry_after_ms;
    EXPECT(check_all(charges, 2).allowed);
}

TEST(a_hopeless_charge_spends_nothing_and_an_unlimited_one_never_decides) {
    pat_charge charges[] = {{member("off", PAT_TOKEN_BUCKET, PAT_OFF), ANN, 50},
                            {member("small", PAT_FIXED_WINDOW, 3), ANN, 4},
                            {member("large", PAT_SLIDING_WINDOW, 10), ANN, 4}};
    pat_verdicts verdicts = check_all(charges, 3);
    EXPECT(!verdicts.allowed && verdicts.decisive == 1 && verdicts.each[1].never);
    EXPECT_INT(db_keys("").count, 0);
    charges[1].cost = 0;
    verdicts = check_all(charges, 3);
    EXPECT(verdicts.allowed && verdicts.decisive == 1);
    EXPECT_INT(db_keys("").count, 1);
    refund(verdicts.each[2], 4);
    EXPECT_INT(remaining(), 10);
}

TEST(a_foreign_key_fails_the_list_before_anything_is_spent, EACH_ALGORITHM) {
    const pat_ratelimit *const broken = member("broken", row, 10);
    check(1);
    const pat_str key = db_only_key("broken");
    server_do(db_owner(key), "SET %b words", key.ptr, key.len);
    const pat_charge charges[] = {{member("sound", row, 10), ANN, 1}, {broken, ANN, 1}};
    RUN_FAILS(db, ratelimit_check_all(charges, 2, NULL), PAT_EDATA);
    EXPECT_INT(remaining(), 10);
}

TEST(a_list_has_a_bounded_length) {
    pat_charge charges[PAT_MAX_CHARGES + 1];
    for (int i = 0; i <= PAT_MAX_CHARGES; i++)
        charges[i] = (pat_charge){member(text("n%d", i), i % ALGORITHMS, 1), ANN, 1};
    RUN_FAILS(db, ratelimit_check_all(charges, PAT_MAX_CHARGES + 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_check_all(charges, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_check_all(NULL, 1, NULL), PAT_EINVAL);
    EXPECT(check_all(charges, PAT_MAX_CHARGES).allowed);
    EXPECT(!check_all(charges, PAT_MAX_CHARGES).allowed);
}

TEST(a_long_pipeline_of_the_longest_lists_is_served) {
    enum { LISTS = 600, LIMIT = 500 };
    pat_charge charges[PAT_MAX_CHARGES];
    for (int i = 0; i < PAT_MAX_CHARGES; i++) {
        pat_ratelimit_options options = per_minute(i % ALGORITHMS, LIMIT);
        options.name = text("n%d", i);
        options.blocks = true;
        charges[i] = (pat_charge){use(options), ANN, 1};
    }
    pat_op ops[LISTS];
    static pat_verdicts verdicts[LISTS];
    for (size_t i = 0; i < LISTS; i++)
        ops[i] = ratelimit_check_all(charges, PAT_MAX_CHARGES, &verdicts[i]);
    RUN_ALL_OK(db, ops, LISTS);
    for (size_t i = 0; i < LISTS; i++)
        EXPECT_INT(verdicts[i].allowed, i < LIMIT);
}

TEST(charges_that_a_cluster_could_not_serve_are_refused_everywhere) {
    pat_ratelimit_options elsewhere = per_minute(PAT_TOKEN_BUCKET, 10);
    elsewhere.group = "other";
    const pat_ratelimit *const plain = use(per_minute(PAT_FIXED_WINDOW, 10)),
                               *const grouped = member("user", PAT_FIXED_WINDOW, 10);
    const struct {
        pat_charge charges[2];
        const char *words;
    } cases[] = {
        {{{plain, ANN, 1}, {plain, BOB, 1}}, "group"},
        {{{plain, ANN, 1}, {grouped, ANN, 1}}, "group"},
        {{{grouped, ANN, 1}, {use(elsewhere), ANN, 1}}, "group"},
        {{{plain, ANN, 1}, {use(per_minute(PAT_FIXED_WINDOW, 20)), ANN, 1}}, "same count"},
        {{{plain, ANN, 1}, {NULL, ANN, 1}}, "limiter"},
        {{{grouped, ANN, 1}, {grouped, BOB, -1}}, "cost"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pat_verdicts verdicts;
        EXPECT_MENTIONS(
            RUN_FAILS(db, ratelimit_check_all(cases[i].charges, 2, &verdicts), PAT_EINVAL),
            cases[i].words);
        EXPECT_ZEROED(verdicts);
    }
    EXPECT_INT(db_calls("evalsha"), 0);
}
