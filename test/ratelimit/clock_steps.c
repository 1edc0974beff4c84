/* The server's clock steps. Once it is right again, nothing stays wrong. */
#include "rig.h"

#include "support/stepped_server.h"

static stepped_server stepped;
static int64_t offset_ms;

static void step_by(int64_t ms) {
    stepped_server_set_offset(&stepped, offset_ms += ms);
}

/* The clock starts ten seconds into a minute, so that no window ends by itself. */
static void setup(void) {
    rig_setup();
    stepped = stepped_server_start(NULL);
    offset_ms = 0;
    const int64_t now_s =
        server_integer(stepped.server, "EVAL %s 0", "return redis.call('TIME')[1]");
    step_by((70 - now_s % 60) * SECOND_MS);
    const pat_client_options options = {.url = stepped.server->url, .timeout_ms = PATIENCE_MS};
    db = MUST_MAKE(pat_client_new, &options);
}

static void teardown(void) {
    pat_client_free(db);
    server_free(stepped.server);
    rig_teardown();
}

FIXTURE(setup, teardown)

enum { ALONE, FUSED, LISTED, WITH_BLOCKS, CACHED, WAYS };

static void use_in(int way, int algorithm, int64_t limit) {
    pat_ratelimit_options options = on_server_time(algorithm, limit, MINUTE_MS);
    options.blocks = way == WITH_BLOCKS;
    options.deny_cache = way == CACHED ? MUST_MAKE(pat_deny_cache_new, 0) : NULL;
    use(options);
    pat_deny_cache_free(options.deny_cache);
}

static pat_verdict check_in(int way, int64_t cost) {
    pat_verdicts verdicts;
    if (way == FUSED) {
        pat_op ops[] = {ratelimit_check(limiter, ANN, cost, verdicts.each),
                        ratelimit_check(limiter, BOB, cost, NULL)};
        RUN_ALL_OK(db, ops, COUNT_OF(ops));
    } else if (way == LISTED) {
        RUN_OK(db, ratelimit_check_all(&(pat_charge){limiter, ANN, cost}, 1, &verdicts));
    } else {
        verdicts.each[0] = check(cost);
    }
    return verdicts.each[0];
}

static int64_t longest_wait_ms(int algorithm) {
    return algorithm == PAT_SLIDING_COUNTER ? 2 * MINUTE_MS : MINUTE_MS;
}

static int64_t ttl_of(const char *pattern) {
    return server_integer(stepped.server, "EVAL %s 0 %s",
                          "return redis.call('PTTL', redis.call('KEYS', ARGV[1])[1])", pattern);
}

TEST(what_was_spent_on_a_fast_clock_counts_for_one_window, .rows = WAYS * ALGORITHMS) {
    const int way = row / ALGORITHMS, algorithm = row % ALGORITHMS;
    use_in(way, algorithm, 3);
    step_by(HOUR_MS);
    EXPECT(check_in(way, 1).allowed);
    step_by(2 * SECOND_MS);
    EXPECT(check_in(way, 2).allowed);
    step_by(-HOUR_MS);

    const pat_verdict look = check(0);
    EXPECT_INT(look.remaining, 0);
    EXPECT_BETWEEN(look.more_after_ms, 1, longest_wait_ms(algorithm));
    EXPECT_BETWEEN(look.reset_after_ms, 1, longest_wait_ms(algorithm));
    const pat_verdict denial = check_in(way, 3);
    EXPECT(!denial.allowed);
    EXPECT_BETWEEN(denial.retry_after_ms, 1, longest_wait_ms(algorithm));
    EXPECT_BETWEEN(ttl_of("*ann*"), denial.retry_after_ms - PATIENCE_MS,
                   longest_wait_ms(algorithm) + 2 * SECOND_MS);

    use_in(way, algorithm, 3); /* Stepping the clock does not age a cache. */
    step_by(denial.retry_after_ms - PATIENCE_MS);
    EXPECT(check(0).remaining < 3);
    step_by(PATIENCE_MS);
    EXPECT(check_in(way, 3).allowed);
}

TEST(traffic_within_the_limit_goes_on_after_a_fast_clock, EACH_ALGORITHM) {
    use_in(ALONE, row, 4);
    step_by(HOUR_MS);
    EXPECT(check(1).allowed);
    step_by(-HOUR_MS);
    for (int minute = 0; minute < 10; minute++, step_by(MINUTE_MS))
        EXPECT(check(1).allowed);
    EXPECT_BETWEEN(remaining(), 3, 4);
}

TEST(a_slow_clock_frees_nothing_and_leaves_nothing_behind, EACH_ALGORITHM) {
    use_in(ALONE, row, 3);
    EXPECT_INT(flood(2), 2);
    step_by(-HOUR_MS);
    EXPECT_INT(flood(3), 1);
    step_by(HOUR_MS + longest_wait_ms(row));
    EXPECT_INT(flood(5), 3);
    EXPECT_BETWEEN(check(1).retry_after_ms, 1, longest_wait_ms(row));
}

TEST(a_step_back_moves_only_the_entries_that_lie_ahead) {
    use_in(ALONE, PAT_SLIDING_WINDOW, 6);
    for (int cost = 1; cost <= 3; cost++, step_by(25 * SECOND_MS))
        EXPECT(check(cost).allowed);
    step_by(-35 * SECOND_MS); /* The three checks are now 40 and 15 seconds old, and 10 ahead. */
    EXPECT_BETWEEN(check(1).retry_after_ms, 1, 20 * SECOND_MS);
    EXPECT_BETWEEN(check(3).retry_after_ms, 21 * SECOND_MS, 45 * SECOND_MS);
    step_by(45 * SECOND_MS);
    EXPECT_INT(remaining(), 3);
    step_by(15 * SECOND_MS);
    EXPECT_INT(remaining(), 6);
}

TEST(a_block_made_on_a_fast_clock_lasts_as_long_as_was_asked, .rows = 2 * WITH_BLOCKS) {
    const int way = row / 2;
    pat_ratelimit_options options = on_server_time(PAT_FIXED_WINDOW, 1, MINUTE_MS);
    options.block_ms = 10 * MINUTE_MS;
    use(options);
    step_by(HOUR_MS);
    if (row % 2)
        RUN_OK(db, ratelimit_block(limiter, ANN, options.block_ms));
    else
        EXPECT_INT(flood(2), 1);
    step_by(-HOUR_MS);

    EXPECT_INT(check(0).retry_after_ms, options.block_ms);
    const pat_verdict denial = check_in(way, 1);
    EXPECT(denial.blocked && denial.retry_after_ms == options.block_ms);
    EXPECT_BETWEEN(ttl_of("*block*ann*"), options.block_ms - PATIENCE_MS, options.block_ms);
    step_by(options.block_ms - MINUTE_MS);
    EXPECT_BETWEEN(check_in(way, 1).retry_after_ms, 1, MINUTE_MS);
    step_by(MINUTE_MS);
    EXPECT(check_in(way, 1).allowed);
}

TEST(a_block_reads_as_its_end_for_the_first_release) {
    use_in(WITH_BLOCKS, PAT_TOKEN_BUCKET, 1);
    RUN_OK(db, ratelimit_block(limiter, ANN, PAT_MAX_DURATION_MS - 1));
    EXPECT_INT(server_integer(stepped.server, "EVAL %s 1 api:block{:ann}",
                              "local text = redis.call('GET', KEYS[1]) "
                              "return tonumber(text) == tonumber(string.match(text, '%d+'))"),
               1);
}

TEST(the_cache_notices_that_the_server_has_changed_its_mind) {
    use_in(CACHED, PAT_SLIDING_WINDOW, 1);
    EXPECT_INT(flood(2), 1);
    EXPECT(check(1).cached);
    step_by(HOUR_MS);
    WAIT_UNTIL(check(1).allowed);
}
