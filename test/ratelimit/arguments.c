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

TEST(options_that_do_not_go_together_are_both_named) {
    static const char *const names[][2] = {
        {"period", "window_ms"},       {"period", "algorithm"},
        {"anchor_ms", "algorithm"},    {"zone", "period"},
        {"fallback", "fail_open"},     {"fallback_limit", "a fallback"},
        {"key_template", "window_ms"}, {"anchor_ms", "from 0"},
        {"period", "from 0"},          {"fallback_limit", "from 0"}};
    pat_fallback *const fallback = MUST_MAKE(pat_fallback_new, 1);
    pat_ratelimit_options bad[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = i == 2 || i == 3 ? per_minute(PAT_TOKEN_BUCKET, 1) : per_period(PAT_DAILY, 1, 0);
    bad[0].window_ms = 1;
    bad[1].algorithm = PAT_SLIDING_WINDOW;
    bad[2].anchor_ms = 1;
    bad[3].zone.offset_minutes = 60;
    bad[4].fallback = bad[9].fallback = fallback;
    bad[4].fail_open = true;
    bad[5].fallback_limit = 1;
    bad[6].key_template = "rate:<subject>:<window>";
    bad[7].anchor_ms = -1;
    bad[8].period = (pat_period)9;
    bad[9].fallback_limit = -1;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        for (size_t j = 0; j < 2; j++)
            EXPECT_MENTIONS(MUST_REFUSE(pat_ratelimit_new, &bad[i]), names[i][j]);
    pat_fallback_free(fallback);
    MUST_REFUSE(pat_fallback_new, SIZE_MAX);
}

TEST(bad_arguments_to_peek_wait_and_settle_are_refused) {
    use(per_minute(PAT_SLIDING_WINDOW, 10));
    RUN_FAILS(db, pat_ratelimit_peek(limiter, ANN, -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_wait(limiter, ANN, -1, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_wait(limiter, ANN, 1, -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_wait(NULL, ANN, 1, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_settle(limiter, ANN, NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_settle(limiter, ANN, &(pat_verdict){0}, -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_settle(limiter, ANN, &(pat_verdict){.spent = -1}, 1, NULL),
              PAT_EINVAL);
    RUN_FAILS(db, pat_ratelimit_settle(NULL, ANN, &(pat_verdict){0}, 1, NULL), PAT_EINVAL);
}
