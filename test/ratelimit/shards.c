/* The shards option. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_ratelimit_options sharded(int algorithm, int shards) {
    pat_ratelimit_options options = on_server_time(algorithm, 10, AGES_MS);
    options.shards = shards;
    options.blocks = true;
    return options;
}

TEST(every_operation_uses_the_documented_keys, EACH_ALGORITHM) {
    static const char *const codes[] = {"sw", "fw", "sc", "tb"};
    use(sharded(row, 16));
    refund(check(5), 2);
    EXPECT_INT(remaining(), 7);
    EXPECT_STR(db_only_key(""), pat_cstr(text("api:%s3153600000000/16{022203}ann", codes[row])));
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    RUN_OK(db, ratelimit_block(limiter, ANN, HOUR_MS));
    EXPECT_STR(db_only_key(""), S("api:block/16{022203}ann"));
    EXPECT(check(1).blocked);
    RUN_OK(db, ratelimit_unblock(limiter, ANN, NULL));
    EXPECT_INT(db_keys("").count, 0);
}

TEST(other_shards_are_another_count_also_in_a_shared_deny_cache) {
    pat_deny_cache *const cache = MUST_MAKE(pat_deny_cache_new, 16);
    for (int shards = 0; shards < 3; shards++) {
        pat_ratelimit_options options = sharded(PAT_FIXED_WINDOW, shards);
        options.deny_cache = cache;
        use(options);
        EXPECT(check(10).allowed);
        EXPECT(!check(1).allowed);
        EXPECT(check(1).cached);
    }
    pat_deny_cache_free(cache);
}

TEST(checks_of_different_subjects_share_a_call_for_each_shard, EACH_ALGORITHM) {
    enum { SHARDS = 4, SUBJECTS = 100 };
    use(sharded(row, SHARDS));
    pat_op ops[SUBJECTS];
    pat_verdict verdicts[SUBJECTS];
    int64_t calls_before = 0;
    for (int round = 0; round < 2; round++) { /* The first finds the nodes and loads the script. */
        for (int i = 0; i < SUBJECTS; i++)
            ops[i] = ratelimit_check(limiter, pat_cstr(text("user%d", i)), 1 + i % 5, &verdicts[i]);
        calls_before = db_calls("evalsha");
        RUN_ALL_OK(db, ops, SUBJECTS);
    }
    EXPECT_BETWEEN(db_calls("evalsha") - calls_before, 1, SHARDS);
    for (int i = 0; i < SUBJECTS; i++)
        EXPECT_INT(verdicts[i].remaining, 10 - 2 * (1 + i % 5));
}

TEST(a_list_needs_equal_shards) {
    pat_charge charges[] = {{use(sharded(PAT_FIXED_WINDOW, 16)), ANN, 6},
                            {use(sharded(PAT_TOKEN_BUCKET, 16)), ANN, 1}};
    pat_verdicts verdicts;
    RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    EXPECT(verdicts.allowed);
    EXPECT_INT(remaining(), 9);
    for (int shards = 0; shards <= 8; shards += 8) {
        charges[1].limiter = use(sharded(PAT_TOKEN_BUCKET, shards));
        EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_check_all(charges, 2, NULL), PAT_EINVAL), "shards");
    }
}

TEST(bad_shards_are_refused) {
    pat_ratelimit_options bad[] = {sharded(0, -1), sharded(0, 16385), sharded(0, 16)};
    bad[2].group = "shop";
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_ratelimit_new, &bad[i]), "shards");
}

TEST(the_reserved_words_around_it_must_stay_zero, .rows = 2) {
    pat_ratelimit_options options = sharded(PAT_FIXED_WINDOW, 16);
    options.reserved[row ? COUNT_OF(options.reserved) - 1 : 0] = 1;
    EXPECT_MENTIONS(MUST_REFUSE(pat_ratelimit_new, &options), "reserved");
}
