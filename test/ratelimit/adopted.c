/* Fixed windows on counters that other programs also increment. */
#include "rig.h"

#include <sys/time.h>

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

#define PLAIN "rate:<subject>:<window>"
#define TAGGED "rate:{<subject>}:<window>"
#define ANN_NOW "rate:ann:28401120"

static pat_ratelimit_options adopting(const char *key_template, int64_t limit) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, limit);
    options.name = NULL;
    options.key_template = key_template;
    return options;
}

static server *owner_of(const char *key) {
    return db_owner(pat_cstr(key));
}

/* The usual recipe. Returns the count. */
static int64_t old_code_counts(const char *key, int ttl_s) {
    const int64_t count = server_integer(owner_of(key), "INCR %s", key);
    if (count == 1)
        server_do(owner_of(key), "EXPIRE %s %d", key, ttl_s);
    return count;
}

static bool needs_one_slot(void) {
    return db_is_managed() || strcmp(fixture_topology(), "cluster") == 0;
}

TEST(old_and_new_code_spend_one_quota) {
    use(adopting(PLAIN, 5));
    clock_now.now_ms += 15 * SECOND_MS;
    old_code_counts(ANN_NOW, 60);
    old_code_counts(ANN_NOW, 60);
    EXPECT_INT(check(2).remaining, 1);
    EXPECT(!check(2).allowed);
    for (int count = 5; count <= 8; count++) /* It also counts what it denies. */
        EXPECT_INT(old_code_counts(ANN_NOW, 60), count);

    const pat_verdict verdict = check(1);
    EXPECT(!verdict.allowed && verdict.remaining == 0);
    EXPECT_INT(verdict.retry_after_ms, 45 * SECOND_MS);
    EXPECT_INT(server_integer(owner_of(ANN_NOW), "GET " ANN_NOW), 8);
    EXPECT_STR(db_only_key(""), S(ANN_NOW));
    clock_now.now_ms += verdict.retry_after_ms;
    EXPECT_INT(flood(8), 5);
    EXPECT_INT(old_code_counts("rate:ann:28401121", 60), 6);
}

TEST(without_a_clock_this_machines_time_names_the_window) {
    pat_ratelimit_options options = adopting(PLAIN, 2);
    options.clock = (pat_clock){0};
    options.window_ms = 3650 * DAY_MS;
    use(options);
    struct timeval now;
    gettimeofday(&now, NULL);
    const int64_t now_ms = now.tv_sec * SECOND_MS + now.tv_usec / 1000;
    const int64_t left_ms = options.window_ms - now_ms % options.window_ms;
    const char *const key = text("rate:ann:%lld", (long long)(now_ms / options.window_ms));

    const pat_verdict spent = check(2);
    EXPECT_STR(db_only_key(""), pat_cstr(key));
    EXPECT_BETWEEN(db_ttl_ms(pat_cstr(key)), options.window_ms, 2 * options.window_ms);
    EXPECT_BETWEEN(check(1).retry_after_ms, left_ms - PATIENCE_MS, left_ms);
    EXPECT_BETWEEN(check(0).reset_after_ms, left_ms - PATIENCE_MS, left_ms);
    refund(spent, 1);
    EXPECT_INT(flood(3), 1);
}

TEST(a_time_format_gives_the_windows_start) {
    static const struct {
        const char *key_template;
        int64_t window_ms;
        const char *key;
    } cases[] = {{"a:<subject>:<%Y%m%d%H%M>", MINUTE_MS, "a:ann:202401011347"},
                 {"b:<%F %H:%M>:<subject>", 15 * MINUTE_MS, "b:2024-01-01 13:45:ann"},
                 {"c:<subject>:<%Y-%m-%d-%H>", HOUR_MS, "c:ann:2024-01-01-13"},
                 {"d:<subject>:<%Y-%m-%d>", DAY_MS, "d:ann:2024-01-01"},
                 {"e:<subject>:<%s>", 10 * SECOND_MS, "e:ann:1704116820"},
                 {"f:<subject>:<window>", 250, "f:ann:6816467316"}};
    clock_now.now_ms += 13 * HOUR_MS + 47 * MINUTE_MS + 9100;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pat_ratelimit_options options = adopting(cases[i].key_template, 3);
        options.window_ms = cases[i].window_ms;
        use(options);
        old_code_counts(cases[i].key, 60);
        EXPECT_INT(check(1).remaining, 1);
    }
}

TEST(an_existing_counter_keeps_its_expiry, .rows = 4) {
    const bool expires = row % 2;
    const int64_t count = row / 2;
    use(adopting(PLAIN, 6));
    server_do(owner_of(ANN_NOW), "SET " ANN_NOW " %lld", (long long)count);
    if (expires)
        server_do(owner_of(ANN_NOW), "EXPIRE " ANN_NOW " 864000");
    const int64_t expiry = server_integer(owner_of(ANN_NOW), "PEXPIRETIME " ANN_NOW);
    const pat_charge charge = {limiter, ANN, 1};
    refund(check(2), 2);
    RUN_OK(db, ratelimit_check_all(&charge, 1, NULL));
    EXPECT_INT(flood(9), 5 - count);
    EXPECT_INT(server_integer(owner_of(ANN_NOW), "PEXPIRETIME " ANN_NOW), expiry);
}

TEST(refunds_and_resets_change_only_the_current_window) {
    use(adopting(PLAIN, 10));
    EXPECT_INT(remaining(), 10);
    EXPECT_INT(db_keys("").count, 0);
    const pat_verdict spent = check(6);
    refund(spent, 2);
    EXPECT_INT(server_integer(owner_of(ANN_NOW), "GET " ANN_NOW), 4);
    clock_now.now_ms += MINUTE_MS;
    const pat_verdict later = check(3);
    refund(spent, 4);
    EXPECT_INT(remaining(), 7);
    RUN_OK(db, ratelimit_reset(limiter, ANN));
    refund(later, 3);
    EXPECT_STR(db_only_key(""), S(ANN_NOW));
    EXPECT_INT(server_integer(owner_of(ANN_NOW), "GET " ANN_NOW), 4);
}

TEST(checks_in_flight_together_get_their_own_verdicts_and_errors) {
    static const char *const values[] = {"words", "-1", "9223372036854775807"};
    use(adopting(PLAIN, 3));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        db_do("FLUSHDB");
        server_do(owner_of("rate:3:28401120"), "SET rate:3:28401120 %s", values[i]);
        pat_op ops[40];
        pat_verdict verdicts[COUNT_OF(ops)];
        pat_error errs[COUNT_OF(ops)];
        for (size_t j = 0; j < COUNT_OF(ops); j++)
            ops[j] = ratelimit_check(limiter, pat_cstr(text("%zu", j % 8)), 1, &verdicts[j]);
        EXPECT_STATUS(pat_run_all(db, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
        for (size_t j = 0; j < COUNT_OF(ops); j++) {
            const bool fits = j % 8 != 3 && j / 8 < 3;
            EXPECT_OUTCOME(errs[j], j % 8 == 3 ? PAT_EDATA : PAT_OK);
            EXPECT_INT(verdicts[j].allowed, fits);
            EXPECT_INT(verdicts[j].remaining, fits ? 2 - j / 8 : 0);
        }
    }
}

TEST(blocks_work_wherever_the_slots_allow, .rows = 3) {
    static const char *const templates[] = {PLAIN, TAGGED, "{rate}:<subject>:<window>"};
    static const char *const keys[] = {"api:block{:ann}", "api:block-adopted{ann}ann",
                                       "api:block-adopted{rate}ann"};
    pat_ratelimit_options options = adopting(templates[row], 1);
    options.name = "api";
    options.block_ms = HOUR_MS;
    options.fail_open = true;
    use(options);
    if (row == 0 && needs_one_slot()) {
        EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_check(limiter, ANN, 1, NULL), PAT_EINVAL),
                        "hash tag");
        EXPECT_INT(db_keys("").count, 0);
        return;
    }
    EXPECT_INT(flood(3), 1);
    EXPECT_STR(db_only_key("api"), pat_cstr(keys[row]));
    clock_now.now_ms += 10 * MINUTE_MS;
    EXPECT_INT(check(1).retry_after_ms, 50 * MINUTE_MS);
    bool was_blocked;
    RUN_OK(db, ratelimit_unblock(limiter, ANN, &was_blocked));
    EXPECT(was_blocked && check(1).allowed);
    RUN_OK(db, ratelimit_block(limiter, BOB, PAT_FOREVER));
    EXPECT(check_for(BOB, 1).never);
    server_do(owner_of(keys[row]), "RPUSH %s item", keys[row]);
    RUN_FAILS(db, ratelimit_check(limiter, ANN, 1, NULL), PAT_EDATA);
}

TEST(a_list_spends_all_or_none_wherever_the_slots_allow, .rows = 2) {
    pat_ratelimit_options daily = adopting(row ? "day:{:<subject>}:<%F>" : "day:<subject>:<%F>", 3);
    daily.window_ms = DAY_MS;
    const pat_charge charges[] = {{use(daily), ANN, 2},
                                  {use(per_minute(PAT_TOKEN_BUCKET, 10)), ANN, 2}};
    pat_verdicts verdicts;
    if (row == 0 && needs_one_slot()) {
        EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_check_all(charges, 2, NULL), PAT_EINVAL), "slot");
        return;
    }
    for (int i = 0; i < 2; i++) {
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
        EXPECT_INT(verdicts.allowed, i == 0);
    }
    EXPECT(verdicts.decisive == 0 && verdicts.retry_after_ms == DAY_MS);
    EXPECT_INT(remaining(), 8);

    daily.name = "another";
    const pat_charge twice[] = {charges[0], {use(daily), ANN, 1}};
    EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_check_all(twice, 2, NULL), PAT_EINVAL), "same count");
}

TEST(a_cached_denial_is_for_one_template) {
    pat_ratelimit_options options = adopting(PLAIN, 1);
    options.name = "api";
    options.deny_cache = MUST_MAKE(pat_deny_cache_new, 0);
    use(options);
    EXPECT_INT(flood(2), 1);
    EXPECT(check(1).cached);
    options.key_template = TAGGED;
    use(options);
    EXPECT(check(1).allowed);
    pat_deny_cache_free(options.deny_cache);
}

TEST(a_template_without_a_subject_takes_only_the_empty_one) {
    pat_ratelimit_options options = adopting("{site}:<window>", 2);
    options.name = "api";
    options.blocks = true;
    use(options);
    EXPECT_INT(check_for(S(""), 1).remaining, 1);
    EXPECT_INT(check_for((pat_str){0}, 1).remaining, 0);
    EXPECT_MENTIONS(RUN_FAILS(db, ratelimit_check(limiter, ANN, 1, NULL), PAT_EINVAL), "<subject>");
    RUN_FAILS(db, ratelimit_block(limiter, ANN, 1), PAT_EINVAL);
}

static void expect_refused(pat_ratelimit_options options, const char *words) {
    const pat_error err = MUST_REFUSE(pat_ratelimit_new, &options);
    EXPECT_MENTIONS(err, "key_template");
    EXPECT_MENTIONS(err, words);
}

TEST(what_cannot_be_adopted_is_refused_with_the_reason) {
    pat_ratelimit_options options = adopting(PLAIN, 1);
    options.algorithm = PAT_TOKEN_BUCKET;
    expect_refused(options, "algorithm");
    options = adopting(PLAIN, 1);
    options.group = "shop";
    expect_refused(options, "group");
    options = adopting(PLAIN, 1);
    options.shards = 4;
    expect_refused(options, "shards");
    options = adopting(PLAIN, 1);
    options.block_ms = 1;
    expect_refused(options, "name");
    options = adopting("rate:<subject>:<%s>", 1);
    options.window_ms = 500;
    expect_refused(options, "window_ms");
    expect_refused(adopting("rate:<subject>", 1), "<window>");
    expect_refused(adopting("rate:<subject>:<%Y%m%d%H>", 1), "apart");
    expect_refused(adopting("rate:<subject>:<%M>", 1), "apart");
    expect_refused(adopting("", 1), "bytes");
}
