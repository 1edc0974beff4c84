/* Named totals. */
#include "helpers.h"

static const pat_str key = {"hits:count-totals{:ann}", 23};
static const pat_str names[] = {{"books_read", 10}, {"pages_read", 10}};
static const pat_total_rule rules[] = {{"books_read", {.has_max = true, .max = 2}},
                                       {.name = "pages_read"}};

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static pat_op read_book(int64_t pages, int64_t *values) {
    const pat_total deltas[] = {{names[0], 1}, {names[1], pages}};
    return counter_add_totals(counter, ANN, deltas, 2, values);
}

static void expect_totals(int64_t books, int64_t pages) {
    int64_t values[2];
    RUN_OK(db, counter_get_totals(counter, ANN, names, 2, values));
    EXPECT_INT(values[0], books);
    EXPECT_INT(values[1], pages);
}

TEST(totals_share_one_plain_hash) {
    int64_t values[2], deleted;
    use((pat_counter_options){0});
    expect_totals(0, 0);
    RUN_OK(db, read_book(300, values));
    RUN_OK(db, read_book(120, values));
    EXPECT(values[0] == 2 && values[1] == 420);
    EXPECT_STR(db_only_key(""), key);
    EXPECT_INT(server_integer(db_owner(key), "HGET %s pages_read", key.ptr), 420);
    EXPECT_INT(get(ANN), 0);
    RUN_OK(db, counter_delete_totals(counter, ANN, names, 1, &deleted));
    EXPECT_INT(deleted, 1);
    expect_totals(0, 420);
}

TEST(all_change_or_none) {
    int64_t values[2];
    use((pat_counter_options){.bounds = {.has_min = true}, .totals = rules, .total_count = 2});
    RUN_OK(db, read_book(10, NULL));
    EXPECT_MENTIONS(RUN_FAILS(db, read_book(-11, values), PAT_ERANGE), "\"pages_read\" is 10");
    RUN_FAILS(db, read_book(INT64_MAX, values), PAT_ERANGE);
    expect_totals(1, 10);
    RUN_OK(db, read_book(10, NULL));
    EXPECT_MENTIONS(RUN_FAILS(db, read_book(10, values), PAT_ERANGE), "books_read");
    EXPECT_ZEROED(values);
    expect_totals(2, 20);
}

TEST(a_field_that_is_no_count_stops_them_all) {
    use((pat_counter_options){0});
    server_do(db_owner(key), "HSET %s pages_read 9223372036854775808", key.ptr);
    RUN_FAILS(db, read_book(-5, NULL), PAT_EDATA);
    EXPECT_INT(server_integer(db_owner(key), "HLEN %s", key.ptr), 1);
    RUN_FAILS(db, counter_get_totals(counter, ANN, names, 2, NULL), PAT_EDATA);
    RUN_FAILS(db, counter_list_totals(counter, ANN, NULL), PAT_EDATA);
}

TEST(typos_are_errors_if_asked) {
    const pat_total typo = {S("boks_read"), 1}, zeros[] = {{names[0], 0}, {names[1], 0}};
    use((pat_counter_options){.totals = rules, .total_count = 2, .must_exist = true});
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add_totals(counter, ANN, &typo, 1, NULL), PAT_EINVAL),
                    "boks_read");
    RUN_FAILS(db, counter_get_totals(counter, ANN, &typo.name, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, counter_list_totals(counter, ANN, NULL), PAT_EDATA);
    RUN_OK(db, counter_set_totals(counter, ANN, zeros, 1, 0));
    EXPECT_MENTIONS(RUN_FAILS(db, read_book(1, NULL), PAT_EDATA), "pages_read");
    EXPECT_MENTIONS(RUN_FAILS(db, counter_get_totals(counter, ANN, names, 2, NULL), PAT_EDATA),
                    "pages_read");
    RUN_OK(db, counter_set_totals(counter, ANN, zeros, 2, HOUR_MS));
    RUN_OK(db, read_book(1, NULL));
    EXPECT_BETWEEN(db_ttl_ms(key), 1, HOUR_MS);
}

TEST(the_list_is_in_order_of_name) {
    const pat_total totals[] = {{S("b"), INT64_MIN}, {S("a\0z"), 2}, {S("a"), 1}};
    pat_totals list;
    use((pat_counter_options){0});
    RUN_OK(db, counter_list_totals(counter, ANN, &list));
    EXPECT_ZEROED(list);
    RUN_OK(db, counter_set_totals(counter, ANN, totals, 3, 0));
    RUN_OK(db, counter_list_totals(counter, ANN, &list));
    EXPECT_INT(list.count, 3);
    for (size_t i = 0; i < 3; i++) {
        EXPECT_STR(list.totals[i].name, totals[2 - i].name);
        EXPECT_INT(list.totals[i].value, totals[2 - i].value);
    }
    pat_totals_clear(&list);
    pat_totals_clear(&list);
    server_do(db_owner(key), "EVAL %s 1 %s",
              "for i = 1, 10000 do redis.call('HSET', KEYS[1], i, 1) end", key.ptr);
    RUN_FAILS(db, counter_list_totals(counter, ANN, &list), PAT_ERANGE);
}

TEST(the_most_totals_fit_in_fused_calls) {
    pat_total deltas[PAT_MAX_TOTALS];
    int64_t values[3][PAT_MAX_TOTALS];
    pat_op ops[3];
    use((pat_counter_options){0});
    for (int i = 0; i < PAT_MAX_TOTALS; i++)
        deltas[i] = (pat_total){pat_cstr(text("t%d", i)), i};
    for (int i = 0; i < 3; i++)
        ops[i] = counter_add_totals(counter, ANN, deltas, PAT_MAX_TOTALS, values[i]);
    RUN_ALL_OK(db, ops, 3);
    EXPECT_INT(db_calls("evalsha"), 1);
    for (int i = 0; i < 3 * PAT_MAX_TOTALS; i++)
        EXPECT_INT(values[i % 3][i / 3], (i % 3 + 1) * (i / 3));
}

TEST(an_adopted_hash_keeps_its_other_fields) {
    server *const owner = db_owner(S("user:ann"));
    server_do(owner, "HSET user:ann email ann@example.com pages_read 5");
    use((pat_counter_options){.key_prefix = "user:"});
    RUN_OK(db, read_book(5, NULL));
    expect_totals(1, 10);
    EXPECT_INT(server_integer(owner, "HLEN user:ann"), 3);
}
