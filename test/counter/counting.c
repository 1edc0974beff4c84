/* Adding, reading, seeding and deleting, and what is stored. */
#include "helpers.h"

static const pat_str ann_key = {"hits:count{:ann}", 16};

static void setup(void) {
    suite_setup();
    use((pat_counter_options){0});
}

DEPLOYMENT_FIXTURE(setup, suite_teardown)

TEST(a_counter_is_a_plain_integer) {
    EXPECT_INT(get(ANN), 0);
    EXPECT_INT(db_keys("").count, 0);
    EXPECT_INT(add(ANN, 1), 1);
    EXPECT_INT(add(ANN, 41), 42);
    EXPECT_INT(add(ANN, -50), -8);
    EXPECT_INT(add(ANN, 0), -8);
    EXPECT_INT(get(BOB), 0);
    EXPECT_STR(db_only_key(""), ann_key);
    EXPECT_INT(server_integer(db_owner(ann_key), "GET %s", ann_key.ptr), -8);
    EXPECT_INT(db_ttl_ms(ann_key), -1);
}

TEST(overflow_is_refused_and_the_value_kept) {
    int64_t value;
    RUN_OK(db, counter_set(counter, ANN, INT64_MAX, 0));
    RUN_FAILS(db, counter_add(counter, ANN, 1, &value), PAT_ERANGE);
    EXPECT_INT(value, 0);
    EXPECT_INT(get(ANN), INT64_MAX);
    EXPECT_INT(add(ANN, -1), INT64_MAX - 1);
    EXPECT_INT(add(BOB, INT64_MIN), INT64_MIN);
    RUN_FAILS(db, counter_add(counter, BOB, -1, NULL), PAT_ERANGE);
    EXPECT_INT(add(BOB, INT64_MAX), -1);
}

TEST(values_are_exact_where_doubles_end) {
    const int64_t edge = INT64_C(1) << 53;
    for (int sign = -1; sign <= 1; sign += 2) {
        RUN_OK(db, counter_set(counter, ANN, sign * (edge - 3), 0));
        for (int64_t i = -2; i <= 3; i++)
            EXPECT_INT(add(ANN, sign), sign * (edge + i));
    }
}

TEST(adds_fuse_and_one_failure_stays_alone) {
    enum { ADDS = 100 };
    SKIP_UNLESS(!db_tags_end_at_last_brace());
    /* A hash tag ends at the first brace, so all three share a slot. */
    const pat_str good = S("a}good"), full = S("a}full"), list = S("a}list");
    pat_op ops[ADDS];
    pat_error errs[ADDS];
    int64_t values[ADDS], sum = 0;
    RUN_OK(db, counter_set(counter, full, INT64_MAX, 0));
    server_do(db_owner(S("{:a}")), "RPUSH hits:count{:a}list} x");
    const int64_t calls = db_calls("evalsha");
    for (int i = 0; i < ADDS; i++)
        ops[i] = counter_add(counter, i == 10 ? full : i == 20 ? list : good, i, &values[i]);
    EXPECT_STATUS(pat_run_all(db, ops, ADDS, errs), PAT_EPARTIAL);
    EXPECT_INT(db_calls("evalsha") - calls, 1);
    for (int i = 0; i < ADDS; i++) {
        EXPECT_STATUS(errs[i].status, i == 10 ? PAT_ERANGE : i == 20 ? PAT_EDATA : PAT_OK);
        sum += errs[i].status == PAT_OK ? i : 0;
        EXPECT_INT(values[i], errs[i].status == PAT_OK ? sum : 0);
    }
}

TEST(many_are_read_in_order) {
    enum { SUBJECTS = 50 };
    pat_str subjects[SUBJECTS];
    int64_t values[SUBJECTS];
    for (int i = 0; i < SUBJECTS; i++) {
        subjects[i] = pat_cstr(text("user:%d", i));
        if (i % 2)
            add(subjects[i], INT64_MAX - i);
    }
    RUN_OK(db, counter_get_many(counter, subjects, SUBJECTS, values));
    for (int i = 0; i < SUBJECTS; i++)
        EXPECT_INT(values[i], i % 2 ? INT64_MAX - i : 0);
    RUN_OK(db, counter_get_many(counter, subjects, SUBJECTS, NULL));
    RUN_OK(db, counter_get_many(counter, NULL, 0, NULL));

    server_do(db_owner(S("{:user:48}")), "SET hits:count{:user:48} many");
    RUN_FAILS(db, counter_get_many(counter, subjects, SUBJECTS, values), PAT_EDATA);
    EXPECT_ZEROED(values);
}

TEST(a_seed_keeps_its_expiry) {
    RUN_OK(db, counter_set(counter, ANN, 0, HOUR_MS));
    EXPECT_INT(add(ANN, 5), 5);
    EXPECT_BETWEEN(db_ttl_ms(ann_key), HOUR_MS - PATIENCE_MS, HOUR_MS);
    RUN_OK(db, counter_set(counter, ANN, 7, 0));
    EXPECT_INT(db_ttl_ms(ann_key), -1);
}

TEST(creating_leaves_what_exists) {
    bool created, existed;
    RUN_OK(db, counter_create(counter, ANN, 10, 0, &created));
    EXPECT(created);
    RUN_OK(db, counter_create(counter, ANN, 20, HOUR_MS, &created));
    EXPECT(!created);
    EXPECT_INT(get(ANN), 10);
    EXPECT_INT(db_ttl_ms(ann_key), -1);
    RUN_OK(db, counter_delete(counter, ANN, &existed));
    EXPECT(existed);
    RUN_OK(db, counter_delete(counter, ANN, &existed));
    EXPECT(!existed);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(a_counter_that_must_exist_makes_a_typo_an_error) {
    const pat_str subjects[] = {ANN, S("anm")};
    use((pat_counter_options){.must_exist = true});
    RUN_OK(db, counter_create(counter, ANN, 0, 0, NULL));
    EXPECT_INT(add(ANN, 2), 2);
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add(counter, subjects[1], 1, NULL), PAT_EDATA),
                    "must_exist");
    RUN_FAILS(db, counter_add_once(counter, subjects[1], 1, S("id"), NULL), PAT_EDATA);
    RUN_FAILS(db, counter_get(counter, subjects[1], NULL), PAT_EDATA);
    RUN_FAILS(db, counter_series(counter, subjects[1], 1, NULL), PAT_EDATA);
    EXPECT_MENTIONS(RUN_FAILS(db, counter_get_many(counter, subjects, 2, NULL), PAT_EDATA), "[1]");
    EXPECT_STR(db_only_key(""), ann_key);
}

TEST(existing_keys_are_adopted) {
    const pat_str key = S("views:ann");
    server_do(db_owner(key), "SET views:ann 41 EX 3600");
    use((pat_counter_options){.key_prefix = "views:"});
    EXPECT_INT(add(ANN, 1), 42);
    EXPECT_STR(db_only_key(""), key);
    EXPECT(db_ttl_ms(key) > 0);
}

TEST(subjects_are_any_bytes) {
    const pat_str subjects[] = {S(""), S("}"), S("{"), S("a\0b"), S("a"), S("a}"), S("\r\n")};
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        EXPECT_INT(add(subjects[i], 1), 1);
    EXPECT_INT(db_keys("hits:count").count, COUNT_OF(subjects));
}

static const char *const strangers[] = {"SET %s 1.5", "SET %s 007", "SET %s 9223372036854775808",
                                        "HSET %s a 1"};

TEST(other_data_is_left_alone, .rows = COUNT_OF(strangers)) {
    server *const owner = db_owner(ann_key);
    server_do(owner, strangers[row], ann_key.ptr);
    const int64_t changes = server_info(owner, "rdb_changes_since_last_save");
    RUN_FAILS(db, counter_add(counter, ANN, -1, NULL), PAT_EDATA);
    RUN_FAILS(db, counter_add_once(counter, ANN, -1, S("id"), NULL), PAT_EDATA);
    if (strangers[row][0] == 'H') {
        RUN_FAILS(db, counter_get(counter, ANN, NULL), PAT_EDATA);
        RUN_FAILS(db, counter_set(counter, ANN, 1, 0), PAT_EDATA);
        RUN_FAILS(db, counter_delete(counter, ANN, NULL), PAT_EDATA);
    }
    EXPECT_INT(server_info(owner, "rdb_changes_since_last_save"), changes);
}

TEST(a_full_server_still_reads_and_deletes) {
    add(ANN, 3);
    db_set_full(true);
    RUN_FAILS(db, counter_add(counter, ANN, 1, NULL), PAT_EFULL);
    EXPECT_INT(get(ANN), 3);
    RUN_OK(db, counter_delete(counter, ANN, NULL));
}
