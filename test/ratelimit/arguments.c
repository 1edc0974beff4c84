/* What is refused before anything is sent. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

TEST(bad_options_are_named) {
    pat_ratelimit_options bad[13];
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = per_minute(PAT_TOKEN_BUCKET, 10);
    bad[0].name = NULL;
    bad[1].name = "a{b}";
    bad[2].name = text("%0*d", PAT_MAX_NAME + 1, 0);
    bad[3].limit = -2;
    bad[4].window_ms = 0;
    bad[5].algorithm = (pat_ratelimit_algorithm)99;
    bad[6].reserved[15] = 1;
    bad[7].limit = PAT_MAX_QUOTA + 1;
    bad[8].burst = -1;
    bad[9].burst = PAT_MAX_QUOTA;
    bad[10].block_ms = -2;
    bad[11].group = "a}";
    bad[12].policy = bad[2].name;
    const char *faults[] = {"name",      "name",  "name",  "limit", "window_ms",
                            "algorithm", "zero",  "limit", "burst", "refill",
                            "block_ms",  "group", "policy"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_ratelimit_new, &bad[i]), faults[i]);
    MUST_REFUSE(pat_ratelimit_new, NULL);
}

TEST(bad_arguments_are_refused) {
    static const char longest[PAT_MAX_SUBJECT + 1];
    const pat_verdict spent = {.spent = 1};
    use(per_minute(PAT_SLIDING_WINDOW, 10));
    RUN_FAILS(db, ratelimit_check(limiter, ANN, PAT_MAX_QUOTA + 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_refund(limiter, ANN, NULL, 1), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_refund(limiter, ANN, &spent, -1), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_check(limiter, ANN, -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_check(limiter, (pat_str){NULL, 1}, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_reset(limiter, (pat_str){longest, sizeof longest}), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_reset(NULL, ANN), PAT_EINVAL);
    EXPECT(check_for((pat_str){longest, PAT_MAX_SUBJECT}, 1).allowed);
}
