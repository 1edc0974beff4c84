#include "support/test.h"

#include <stdatomic.h>

static fake_clock clock_now;
static pat_ratelimit *limiter;

static pat_ratelimit_options per_minute(int64_t limit) {
    return (pat_ratelimit_options){.name = "api",
                                   .algorithm = PAT_FIXED_WINDOW,
                                   .limit = limit,
                                   .window_ms = MINUTE_MS,
                                   .clock = {fake_clock_read, &clock_now}};
}

static void use(pat_ratelimit_options options) {
    pat_ratelimit_free(limiter);
    limiter = MUST_MAKE(pat_ratelimit_new, &options);
}

static void setup(void) {
    clock_now.now_ms = NEW_YEAR_MS;
    limiter = NULL;
    use(per_minute(10));
}

static void teardown(void) {
    pat_ratelimit_free(limiter);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static pat_verdict check_for(pat_str subject, int64_t cost) {
    pat_verdict verdict;
    RUN_OK(db, ratelimit_check(limiter, subject, cost, &verdict));
    return verdict;
}

static pat_verdict check(int64_t cost) {
    return check_for(S("ann"), cost);
}

TEST(a_denial_spends_nothing) {
    clock_now.now_ms += 15 * SECOND_MS;
    pat_verdict verdict = check(8);
    EXPECT(verdict.allowed && verdict.limit == 10 && verdict.remaining == 2);
    EXPECT_INT(verdict.retry_after_ms, 0);
    EXPECT_INT(verdict.reset_after_ms, 45 * SECOND_MS);

    verdict = check(5);
    EXPECT(!verdict.allowed && !verdict.never && verdict.remaining == 2);
    EXPECT_INT(verdict.retry_after_ms, 45 * SECOND_MS);
    EXPECT(check(2).allowed);
}

TEST(a_cost_above_the_limit_never_fits) {
    pat_verdict verdict = check(100);
    EXPECT(!verdict.allowed && verdict.never && verdict.remaining == 10);
    EXPECT_INT(verdict.retry_after_ms, MINUTE_MS);
    EXPECT_INT(check(0).remaining, 10);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(a_window_ends_on_the_minute) {
    clock_now.now_ms += MINUTE_MS - 1;
    EXPECT(check(10).allowed);
    EXPECT_INT(check(1).retry_after_ms, 1);
    clock_now.now_ms += 1;
    EXPECT(check(10).allowed);
    EXPECT_INT(check(1).retry_after_ms, MINUTE_MS);
}

TEST(the_servers_clock_ends_windows_too) {
    pat_ratelimit_options options = per_minute(1);
    options.window_ms = 100;
    options.clock = (pat_clock){0};
    use(options);
    pat_verdict verdict;
    WAIT_UNTIL(!(verdict = check(1)).allowed);
    EXPECT_BETWEEN(verdict.retry_after_ms, 1, 100);
    sleep_ms(verdict.retry_after_ms);
    EXPECT(check(1).allowed);
    WAIT_UNTIL(db_keys("").count == 0);
}

TEST(a_new_plan_keeps_what_was_spent) {
    use(per_minute(100));
    EXPECT(check(80).allowed);
    use(per_minute(200));
    EXPECT_INT(check(0).remaining, 120);
    use(per_minute(50));
    EXPECT_INT(check(1).remaining, 0);
}

TEST(zero_denies_and_off_allows) {
    use(per_minute(0));
    EXPECT(!check(1).allowed);
    use(per_minute(PAT_OFF));
    EXPECT(check(1000000).allowed);
}

TEST(every_key_expires_and_carries_the_name) {
    check(10);
    check(1);
    EXPECT(db_ttl_ms(db_only_key("api")) > 0);
    EXPECT_INT(db_keys("").count, 1);
}

TEST(reset_forgets_one_subject_even_on_a_full_server) {
    check(10);
    check_for(S("bob"), 10);
    db_set_full(true);
    RUN_OK(db, ratelimit_reset(limiter, S("ann")));
    db_set_full(false);
    EXPECT_INT(check(0).remaining, 10);
    EXPECT_INT(check_for(S("bob"), 0).remaining, 0);
}

TEST(subjects_are_any_bytes_and_never_collide) {
    const pat_str subjects[] = {S("a"),  S("a\0"), S("a\0b"), S("A"),       S("{a}"),   S("a}"),
                                S("{}"), S("a:"),  S(":a"),   S("%7Ba%7D"), S("a\r\n"), S("\xff")};
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        EXPECT(check_for(subjects[i], 10).allowed);
    EXPECT_INT(db_keys("api").count, COUNT_OF(subjects));
}

TEST(a_subject_cannot_reach_into_a_longer_name) {
    check(10);
    const char *tail = db_only_key("api").ptr + strlen("api");
    /* Name and subject can be cut anywhere in "api<tail><tail>". */
    pat_ratelimit_options longer = per_minute(10);
    longer.name = text("api%s", tail);
    EXPECT(check_for(pat_cstr(text("ann%s", tail)), 10).allowed);
    pat_ratelimit *rival = pat_ratelimit_new(&longer, NULL);
    if (rival) { /* Refusing such a name is as good. */
        pat_ratelimit_free(limiter);
        limiter = rival;
        EXPECT(check(10).allowed);
    }
}

TEST(foreign_data_is_reported_and_kept) {
    check(1);
    pat_str key = db_only_key("api");
    server_do(db_owner(key), "SET %b words", key.ptr, key.len);
    RUN_FAILS(db, ratelimit_check(limiter, S("ann"), 1, NULL), PAT_EDATA);
    ck_assert_str_eq(server_text(db_owner(key), "GET %b", key.ptr, key.len), "words");
}

static void compete(size_t index, void *allowed) {
    for (int i = 0; i < 50; i++) {
        int cost = 1 + (int)index % 3;
        *(atomic_int *)allowed += check(cost).allowed ? cost : 0;
    }
}

TEST(rivals_never_exceed_the_limit, .threaded = true) {
    use(per_minute(100));
    atomic_int allowed = 0;
    threads_join(threads_start(8, compete, &allowed));
    EXPECT_INT(allowed, 100);
}

TEST(bad_options_are_named) {
    pat_ratelimit_options bad[7];
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        bad[i] = per_minute(10);
    bad[0].name = NULL;
    bad[1].name = "a{b}";
    bad[2].name = text("%0*d", PAT_MAX_NAME + 1, 0);
    bad[3].limit = -2;
    bad[4].window_ms = 0;
    bad[5].algorithm = (pat_ratelimit_algorithm)99;
    bad[6].reserved[15] = 1;
    const char *faults[] = {"name", "name", "name", "limit", "window_ms", "algorithm", "zero"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_ratelimit_new, &bad[i]), faults[i]);
    MUST_REFUSE(pat_ratelimit_new, NULL);
}

TEST(bad_arguments_are_refused) {
    static const char longest[PAT_MAX_SUBJECT + 1];
    RUN_FAILS(db, ratelimit_check(limiter, S("ann"), -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_check(limiter, (pat_str){NULL, 1}, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_reset(limiter, (pat_str){longest, sizeof longest}), PAT_EINVAL);
    RUN_FAILS(db, ratelimit_reset(NULL, S("ann")), PAT_EINVAL);
    EXPECT(check_for((pat_str){longest, PAT_MAX_SUBJECT}, 1).allowed);
}
