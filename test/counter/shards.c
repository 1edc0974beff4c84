/* The shards option. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

TEST(all_keys_of_a_subject_are_in_its_shard) {
    const pat_total total = {S("n"), 2};
    pat_counter_receipt receipt;
    use((pat_counter_options){.shards = 16});
    EXPECT_INT(add(ANN, 1), 1);
    EXPECT_STR(db_only_key(""), S("hits:count/16{022203}ann"));
    RUN_OK(db, counter_add_totals_once(counter, ANN, &total, 1, S("id"), NULL));
    EXPECT_STR(db_only_key("hits:count-totals"), S("hits:count-totals/16{022203}ann"));
    EXPECT(strstr(db_only_key("hits:count-once.").ptr, "{022203}"));
    for (int i = 0; i < 2; i++) {
        RUN_OK(db, counter_add_once(counter, ANN, 5, S("id"), &receipt));
        EXPECT(receipt.value == 6 && receipt.repeated == (i == 1));
    }
    use((pat_counter_options){
        .name = "day", .shards = 16, .period = PAT_DAILY, .clock = test_clock});
    add(ANN, 1);
    EXPECT(strstr(db_only_key("day:count@").ptr, "/16{022203}ann"));
}

TEST(another_number_of_shards_is_another_counter) {
    static const int numbers[] = {0, 1, 2, 16, 16384};
    pat_counter_receipt receipt;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        use((pat_counter_options){.shards = numbers[i]});
        RUN_OK(db, counter_add_once(counter, ANN, 1, S("id"), &receipt));
        EXPECT(receipt.value == 1 && !receipt.repeated);
    }
}

TEST(subjects_of_one_shard_are_fused_and_counted_apart) {
    enum { SHARDS = 4, SUBJECTS = 100 };
    pat_str subjects[SUBJECTS];
    pat_op ops[SUBJECTS];
    int64_t values[SUBJECTS];
    SKIP_UNLESS(!db_is_managed());
    use((pat_counter_options){.shards = SHARDS, .period = PAT_DAILY, .clock = test_clock});
    add(ANN, 1); /* The client now knows the topology. */
    db_do("CONFIG RESETSTAT");
    for (int i = 0; i < SUBJECTS; i++) {
        subjects[i] = pat_cstr(text("user:%d", i));
        ops[i] = counter_add(counter, subjects[i], i + 2, NULL);
    }
    RUN_ALL_OK(db, ops, SUBJECTS);
    EXPECT_BETWEEN(db_calls("evalsha"), 1, SHARDS);
    RUN_OK(db, counter_get_many(counter, subjects, SUBJECTS, values));
    for (int i = 0; i < SUBJECTS; i++)
        EXPECT_INT(values[i], i + 2);
}

TEST(bad_shards_are_refused) {
    pat_counter_options options = {.name = "hits", .shards = -1};
    EXPECT_MENTIONS(MUST_REFUSE(pat_counter_new, &options), "shards");
    options.shards = 16385;
    EXPECT_MENTIONS(MUST_REFUSE(pat_counter_new, &options), "shards");
    options.shards = 2;
    options.key_prefix = "views:";
    const pat_error err = MUST_REFUSE(pat_counter_new, &options);
    EXPECT_MENTIONS(err, "shards");
    EXPECT_MENTIONS(err, "key_prefix");
}
