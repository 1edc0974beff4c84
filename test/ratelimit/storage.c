/* The keys, and the work that they cost. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

TEST(keys_are_as_documented_and_expire, EACH_ALGORITHM) {
    static const char *const codes[] = {"sw", "fw", "sc", "tb"};
    pat_ratelimit_options options = on_server_time(row, 10, AGES_MS);
    use(options);
    check(10);
    check(1);
    const pat_str key = db_only_key("");
    EXPECT_STR(key, pat_cstr(text("api:%s3153600000000{:ann}", codes[row])));
    EXPECT(db_ttl_ms(key) >= check(0).reset_after_ms - PATIENCE_MS);

    options = per_minute(row, 10);
    options.name = "site";
    options.group = "shop";
    use(options);
    check(1);
    EXPECT_STR(db_only_key("site"), pat_cstr(text("site:%s60000%s{@shop}ann", codes[row],
                                                  row == PAT_FIXED_WINDOW ? "@28401120" : "")));
    EXPECT(db_ttl_ms(db_only_key("site")) > HOUR_MS - PATIENCE_MS);
}

TEST(looking_creates_no_key_and_every_other_step_leaves_an_expiry, .rows = 4 * ALGORITHMS) {
    pat_ratelimit_options options =
        row % 2 ? on_server_time(row / 4, 10, AGES_MS) : per_minute(row / 4, 10);
    options.blocks = row % 4 >= 2;
    use(options);
    EXPECT_INT(remaining(), 10);
    EXPECT_INT(db_keys("").count, 0);
    const pat_verdict spent = check(8);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
    EXPECT(!check(5).allowed);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
    refund(spent, 7);
    EXPECT(db_ttl_ms(db_only_key("")) > 0);
}

TEST(subjects_are_any_bytes_and_never_collide, .rows = 2) {
    const pat_str subjects[] = {S("a"),  S("a\0"), S("a\0b"), S("A"),       S("{a}"),   S("a}"),
                                S("{}"), S("}"),   S(":a"),   S("%7Ba%7D"), S("a\r\n"), S("\xff")};
    pat_ratelimit_options options = per_minute(PAT_TOKEN_BUCKET, 10);
    options.blocks = true;
    options.group = row ? "shop" : NULL;
    use(options);
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        EXPECT(check_for(subjects[i], 10).allowed);
    EXPECT_INT(db_keys("api").count, COUNT_OF(subjects));
}

TEST(a_foreign_key_fails_alone_in_its_batch_and_is_kept, EACH_ALGORITHM) {
    static const char *const plantings[] = {"SET %b words", "SET %b -5", "RPUSH %b item",
                                            "ZADD %b 1 member"};
    pat_ratelimit_options options = per_minute(row, 100);
    options.group = "shop";
    options.fail_open = true;
    use(options);
    check_for(BOB, 1);
    const pat_str key = db_only_key("");
    const server *const owner = db_owner(key);
    for (size_t i = 0; i < COUNT_OF(plantings); i++) {
        server_do(owner, "DEL %b", key.ptr, key.len);
        server_do(owner, plantings[i], key.ptr, key.len);
        redisReply *const before = server_command(owner, "DUMP %b", key.ptr, key.len);
        pat_op ops[] = {
            ratelimit_check(limiter, ANN, 1, NULL), ratelimit_check(limiter, BOB, 1, NULL),
            ratelimit_check(limiter, ANN, 1, NULL), ratelimit_check(limiter, BOB, 0, NULL)};
        pat_error errs[COUNT_OF(ops)];
        EXPECT_STATUS(pat_run_all(db, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
        for (size_t j = 0; j < COUNT_OF(ops); j++)
            EXPECT_OUTCOME(errs[j], j % 2 ? PAT_EDATA : PAT_OK);
        redisReply *const after = server_command(owner, "DUMP %b", key.ptr, key.len);
        EXPECT(after->len == before->len && memcmp(after->str, before->str, after->len) == 0);
        EXPECT_INT(db_ttl_ms(key), -1);
        freeReplyObject(before);
        freeReplyObject(after);
    }
    EXPECT_INT(remaining(), 100 - 2 * COUNT_OF(plantings));
}

/* The commands that one check runs inside its script, and a few that asking takes. */
static int64_t work_of(int64_t cost, pat_verdict *verdict) {
    const server *const owner = db_owner(db_only_key(""));
    const int64_t before = server_info(owner, "total_commands_processed");
    *verdict = check(cost);
    return server_info(owner, "total_commands_processed") - before;
}

TEST(a_sliding_window_of_100000_entries_costs_few_commands) {
    enum { QUOTA = 100000 };
    pat_ratelimit_options options = per_minute(PAT_SLIDING_WINDOW, QUOTA);
    options.window_ms = DAY_MS;
    use(options);
    check(1);
    /* An entry for each further ms, in the stored format: checks would take seconds. */
    const pat_str key = db_only_key("");
    server_do(db_owner(key), "EVAL %s 1 %b %lld %d",
              "for i = 1, ARGV[2] - 1 do redis.call('ZADD', KEYS[1], "
              "string.format('%d', ARGV[1] + i), "
              "struct.pack('>I6I7I7I6I7', ARGV[1] + i, i, i + 1, ARGV[1], 0)) end",
              key.ptr, key.len, (long long)NEW_YEAR_MS, QUOTA);
    clock_now.now_ms += QUOTA;

    pat_verdict verdict;
    EXPECT_BETWEEN(work_of(1, &verdict), 1, 10);
    EXPECT_INT(verdict.retry_after_ms, DAY_MS - QUOTA);
    EXPECT_BETWEEN(work_of(QUOTA / 2, &verdict), 1, 30);
    EXPECT_INT(verdict.retry_after_ms, DAY_MS - QUOTA / 2 - 1);

    clock_now.now_ms += verdict.retry_after_ms;
    EXPECT_BETWEEN(work_of(QUOTA / 2, &verdict), 1, 15);
    EXPECT(verdict.allowed && verdict.remaining == 0);
    /* Half of it has expired, and goes a part at a time. */
    EXPECT_BETWEEN(server_integer(db_owner(key), "ZCARD %b", key.ptr, key.len), QUOTA - 5000,
                   QUOTA - 1);
}

TEST(a_busy_sliding_window_stays_small_on_server_time) {
    use(on_server_time(PAT_SLIDING_WINDOW, PAT_MAX_QUOTA, 16));
    for (int i = 0; i < 100; i++) {
        EXPECT(check(1).allowed);
        sleep_ms(1);
    }
    const pat_str key = S("api:sw16{:ann}");
    EXPECT_BETWEEN(server_integer(db_owner(key), "ZCARD %b", key.ptr, key.len), 0, 18);
}
