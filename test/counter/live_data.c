/* Receipts and bounds when options change and keys disappear. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static pat_counter_receipt add_once(const char *idempotency_key) {
    pat_counter_receipt receipt;
    RUN_OK(db, counter_add_once(counter, ANN, 1, pat_cstr(idempotency_key), &receipt));
    return receipt;
}

static void lose(const char *prefix) {
    const pat_str key = db_only_key(prefix);
    server_do(db_owner(key), "DEL %b", key.ptr, key.len);
}

TEST(a_receipt_keeps_the_life_that_it_was_given, .rows = 2) {
    use((pat_counter_options){.idempotency_ms = HOUR_MS});
    add_once("a");
    use((pat_counter_options){.idempotency_ms = row ? DAY_MS : MINUTE_MS});
    EXPECT(add_once("a").repeated);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("hits:count-once")), HOUR_MS - PATIENCE_MS, HOUR_MS);
}

TEST(a_raised_bound_applies_at_once) {
    use((pat_counter_options){.bounds = {.has_max = true, .max = 1}});
    add_once("a");
    RUN_FAILS(db, counter_add_once(counter, ANN, 1, S("b"), NULL), PAT_ERANGE);
    use((pat_counter_options){.bounds = {.has_max = true, .max = 2}});
    EXPECT_INT(add_once("b").value, 2);
}

TEST(must_exist_reports_a_lost_counter) {
    use((pat_counter_options){.must_exist = true});
    RUN_OK(db, counter_create(counter, ANN, 5, 0, NULL));
    add_once("a");
    lose("hits:count{");
    EXPECT(add_once("a").repeated);
    RUN_FAILS(db, counter_add_once(counter, ANN, 1, S("b"), NULL), PAT_EDATA);
    RUN_FAILS(db, counter_add(counter, ANN, 1, NULL), PAT_EDATA);
    RUN_FAILS(db, counter_get(counter, ANN, NULL), PAT_EDATA);
    EXPECT_INT(db_keys("hits:count{").count, 0);
}

TEST(a_lost_receipt_costs_one_repeat) {
    use((pat_counter_options){0});
    add_once("a");
    lose("hits:count-once");
    EXPECT(!add_once("a").repeated);
    EXPECT(add_once("a").repeated);
    EXPECT_INT(get(ANN), 2);
}
