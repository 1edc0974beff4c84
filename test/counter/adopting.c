/* Counters and totals that other code writes with INCRBY and HINCRBY, under keys of its own. */
#include "helpers.h"

#define TODAY "views:ann:2024-01-01"

static const pat_total one_read = {{"reads", 5}, 1};

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static void use_daily(const char *key_template, int64_t keep_periods) {
    use((pat_counter_options){.key_template = key_template,
                              .period = PAT_DAILY,
                              .clock = test_clock,
                              .keep_periods = keep_periods});
}

static int64_t other_code_adds(const char *key, int delta) {
    return server_integer(db_owner(pat_cstr(key)), "INCRBY %s %d", key, delta);
}

static bool server_needs_one_slot(void) {
    return db_is_managed() || strcmp(fixture_topology(), "cluster") == 0;
}

TEST(totals_are_shared_with_other_code) {
    server *const owner = db_owner(S("user:ann:stats"));
    pat_counter *const stats =
        MUST_MAKE(pat_counter_new, &(pat_counter_options){.key_template = "user:<subject>:stats"});
    const pat_total both[] = {one_read, {S("pages"), 30}};
    int64_t values[2];
    pat_totals all;
    server_do(owner, "HINCRBY user:ann:stats reads 4");
    RUN_OK(db, counter_add_totals(stats, ANN, &one_read, 1, values));
    EXPECT_INT(values[0], 5);
    for (int attempt = 0; attempt < 2; attempt++) {
        RUN_OK(db, counter_add_totals_once(stats, ANN, both, 2, S("book-1"), values));
        EXPECT(values[0] == 6 && values[1] == 30);
    }
    EXPECT_INT(server_integer(owner, "HINCRBY user:ann:stats reads 1"), 7);
    RUN_OK(db, counter_get_totals(stats, ANN, &one_read.name, 1, values));
    EXPECT_INT(values[0], 7);
    RUN_OK(db, counter_delete_totals(stats, ANN, &one_read.name, 1, NULL));
    RUN_OK(db, counter_list_totals(stats, ANN, &all));
    EXPECT(all.count == 1 && all.totals[0].value == 30);
    pat_totals_clear(&all);
    EXPECT_STR(db_only_key("user:"), S("user:ann:stats"));
    EXPECT_INT(db_ttl_ms(S("user:ann:stats")), -1);
    pat_counter_free(stats);
}

TEST(a_series_reads_the_days_of_other_code_however_old) {
    const pat_str subjects[] = {ANN, BOB};
    pat_counter_point days[366];
    int64_t values[2];
    other_code_adds("views:ann:2023-01-01", 9);
    other_code_adds(TODAY, 4);
    use_daily("views:<subject>:<%Y-%m-%d>", 0);
    EXPECT_INT(add(ANN, 2), 6);
    EXPECT_INT(other_code_adds(TODAY, 1), 7);
    EXPECT_INT(add(BOB, 2), 2);
    EXPECT_INT(db_ttl_ms(S("views:bob:2024-01-01")), -1);
    RUN_OK(db, counter_series(counter, ANN, COUNT_OF(days), days));
    EXPECT(days[0].value == 9 && days[1].value == 0 && days[365].value == 7);
    RUN_OK(db, counter_get_many(counter, subjects, 2, values));
    EXPECT(values[0] == 7 && values[1] == 2);
}

TEST(a_template_follows_the_handles_zone) {
    use((pat_counter_options){.key_template = "hits:<%Y%m%d%H>",
                              .period = PAT_HOURLY,
                              .clock = test_clock,
                              .zone.offset_minutes = -300});
    add(S(""), 1);
    EXPECT_STR(db_only_key(""), S("hits:2023123119"));
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add(counter, ANN, 1, NULL), PAT_EINVAL), "<subject>");
    RUN_FAILS(db, counter_add_once(counter, ANN, 1, S("a"), NULL), PAT_EINVAL);
}

enum { ADD, BURST, CREATE, ADD_TOTALS, SET_TOTALS, WAYS };

static void write_in(int way, pat_str subject) {
    pat_op ops[40];
    const size_t count = way == BURST ? COUNT_OF(ops) : 1;
    for (size_t i = 0; i < count; i++)
        ops[i] = way == CREATE       ? counter_create(counter, subject, 1, 0, NULL)
                 : way == ADD_TOTALS ? counter_add_totals(counter, subject, &one_read, 1, NULL)
                 : way == SET_TOTALS ? counter_set_totals(counter, subject, &one_read, 1, 0)
                                     : counter_add(counter, subject, 1, NULL);
    RUN_ALL_OK(db, ops, count);
}

TEST(keep_periods_gives_an_expiry_only_to_new_keys, .rows = WAYS) {
    server *const owner = db_owner(S(TODAY));
    server_do(owner, row < ADD_TOTALS ? "SET " TODAY " 0" : "HSET " TODAY " other 1");
    use_daily("views:<subject>:<%Y-%m-%d>", 2);
    write_in(row, ANN);
    EXPECT_INT(db_ttl_ms(S(TODAY)), -1);
    server_do(owner, "PEXPIRE " TODAY " %lld", (long long)(90 * DAY_MS));
    write_in(row, ANN);
    EXPECT(db_ttl_ms(S(TODAY)) > 89 * DAY_MS);
    write_in(row, BOB);
    EXPECT_BETWEEN(db_ttl_ms(S("views:bob:2024-01-01")), 2 * DAY_MS, 2 * DAY_MS + HOUR_MS);
}

TEST(a_repeat_on_the_next_day_is_known_or_refused, .rows = 4) {
    const bool tagged = row % 2, totals = row / 2;
    const bool works = tagged || !server_needs_one_slot();
    use_daily(tagged ? "views:{<subject>}:<%F>" : "views:<subject>:<%F>", 0);
    for (int day = 0; day < 2; day++, time_now.now_ms += DAY_MS) {
        const pat_op op = totals ? counter_add_totals_once(counter, ANN, &one_read, 1, S("a"), NULL)
                                 : counter_add_once(counter, ANN, 1, S("a"), NULL);
        if (works)
            RUN_OK(db, op);
        else
            EXPECT_MENTIONS(RUN_FAILS(db, op, PAT_EINVAL), "hash tag");
    }
    EXPECT_INT(db_keys("views:").count, works);
}

TEST(an_add_with_a_receipt_still_reports_other_data) {
    server_do(db_owner(S("{ann}")), "RPUSH views:{ann}:2024-01-01 x");
    use_daily("views:{<subject>}:<%F>", 0);
    RUN_FAILS(db, counter_add_once(counter, ANN, 1, S("a"), NULL), PAT_EDATA);
    RUN_FAILS(db, counter_add_totals_once(counter, ANN, &one_read, 1, S("a"), NULL), PAT_EDATA);
}

TEST(receipts_outlast_a_move_from_key_prefix_to_key_template) {
    use((pat_counter_options){.key_prefix = "views:"});
    RUN_OK(db, counter_add_once(counter, ANN, 1, S("a"), NULL));
    use((pat_counter_options){.key_template = "views:<subject>"});
    RUN_OK(db, counter_add_once(counter, ANN, 1, S("a"), NULL));
    EXPECT_INT(get(ANN), 1);
}

static const struct {
    pat_counter_options options;
    const char *reason;
} refused[] = {{{.key_template = "a", .key_prefix = "a"}, "key_prefix"},
               {{.key_template = "a", .shards = 4}, "shards"},
               {{.key_template = "a:<window>"}, "<window>"},
               {{.key_template = "a:<%m-%d>", .period = PAT_DAILY}, "apart"},
               {{.key_template = "a:<subject>", .period = PAT_DAILY}, "apart"}};

TEST(a_template_that_cannot_work_is_refused, .rows = COUNT_OF(refused)) {
    const pat_error err = MUST_REFUSE(pat_counter_new, &refused[row].options);
    EXPECT_MENTIONS(err, "key_template");
    EXPECT_MENTIONS(err, refused[row].reason);
}
