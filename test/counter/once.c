/* Adds with an idempotency key. */
#include "helpers.h"

#include "support/replication.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static void expect_once(pat_str subject, int64_t delta, const char *id, int64_t value,
                        bool repeated) {
    pat_counter_receipt receipt;
    RUN_OK(db, counter_add_once(counter, subject, delta, pat_cstr(id), &receipt));
    EXPECT_INT(receipt.value, value);
    EXPECT_INT(receipt.repeated, repeated);
}

TEST(a_repeat_gets_the_first_answer) {
    use((pat_counter_options){0});
    expect_once(ANN, 5, "a", 5, false);
    expect_once(ANN, INT64_MAX - 6, "b", INT64_MAX - 1, false);
    expect_once(ANN, 5, "a", 5, true);
    expect_once(ANN, INT64_MAX - 6, "b", INT64_MAX - 1, true);
    expect_once(BOB, 5, "a", 5, false);
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add_once(counter, ANN, 50, S("a"), NULL), PAT_EDATA),
                    "different add");
    EXPECT_INT(get(ANN), INT64_MAX - 1);
}

TEST(repeats_in_one_fused_call_count_once) {
    pat_counter_receipt receipts[6];
    pat_op ops[6];
    use((pat_counter_options){0});
    for (int i = 0; i < 6; i++)
        ops[i] = counter_add_once(counter, ANN, i % 2 + 1, i % 2 ? S("b") : S("a"), &receipts[i]);
    RUN_ALL_OK(db, ops, 6);
    EXPECT_INT(db_calls("evalsha"), 1);
    for (int i = 0; i < 6; i++)
        EXPECT(receipts[i].value == (i % 2 ? 3 : 1) && receipts[i].repeated == (i >= 2));
}

TEST(a_refused_add_may_be_tried_again) {
    use((pat_counter_options){.bounds = {.has_min = true}});
    RUN_FAILS(db, counter_add_once(counter, ANN, -5, S("a"), NULL), PAT_ERANGE);
    add(ANN, 5);
    expect_once(ANN, -5, "a", 0, false);
    expect_once(ANN, -5, "a", 0, true);
}

TEST(a_repeat_in_the_next_period_is_known) {
    use((pat_counter_options){.period = PAT_DAILY, .clock = test_clock});
    expect_once(ANN, 5, "a", 5, false);
    time_now.now_ms += DAY_MS;
    expect_once(ANN, 5, "a", 5, true);
    EXPECT_INT(get(ANN), 0);
    use((pat_counter_options){.period = PAT_MONTHLY, .clock = test_clock});
    expect_once(ANN, 5, "a", 5, false);
}

TEST(a_key_is_forgotten_in_time) {
    use((pat_counter_options){0});
    expect_once(ANN, 1, "a", 1, false);
    const pat_str receipt = db_only_key("hits:count-once.");
    EXPECT_STR(receipt, S("hits:count-once.4003NulbKATlnMzeQHA3BDog{:ann}"));
    EXPECT_BETWEEN(db_ttl_ms(receipt), DAY_MS - PATIENCE_MS, DAY_MS);
    use((pat_counter_options){.name = "brief", .idempotency_ms = 1});
    expect_once(ANN, 1, "a", 1, false);
    WAIT_UNTIL(db_keys("brief:count-once").count == 0);
    expect_once(ANN, 1, "a", 2, false);
}

static const char *const prefixes[] = {NULL, "views:", "{app}:", "odd{}:", "open{"};

TEST(a_receipt_shares_the_slot_of_any_key, .rows = COUNT_OF(prefixes)) {
    const pat_str subjects[] = {ANN, S(""), S("}"), S("a}b"), S("{x}"), S("{"), S("a\0}")};
    SKIP_UNLESS(!db_tags_end_at_last_brace());
    use((pat_counter_options){.key_prefix = prefixes[row]});
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        expect_once(subjects[i], 1, "a", 1, false);
        expect_once(subjects[i], 1, "a", 1, true);
    }
}

/* The receipt's tag is part of the stored format, and ends at the subject's first }. */
TEST(where_tags_end_at_the_last_brace_a_subject_with_one_is_refused) {
    SKIP_UNLESS(db_tags_end_at_last_brace());
    use((pat_counter_options){0});
    EXPECT(pat_run(db, counter_add_once(counter, S("a}b"), 1, S("a"), NULL), NULL) != PAT_OK);
    EXPECT_INT(db_keys("").count, 0);
    EXPECT_INT(add(S("a}b"), 1), 1);
    expect_once(S("{"), 1, "}", 1, false);
    use((pat_counter_options){.key_prefix = "views:"});
    expect_once(S("{x}"), 1, "a", 1, false);
    expect_once(ANN, 1, "a", 1, false);
}

TEST(totals_are_added_once_too) {
    pat_total deltas[] = {{S("calls"), 1}, {S("cents"), INT64_MAX}};
    int64_t values[2];
    use((pat_counter_options){0});
    expect_once(ANN, 1, "a", 1, false);
    for (int i = 0; i < 2; i++) {
        RUN_OK(db, counter_add_totals_once(counter, ANN, deltas, 2, S("a"), values));
        EXPECT(values[0] == 1 && values[1] == INT64_MAX);
    }
    deltas[0].value = 2;
    RUN_FAILS(db, counter_add_totals_once(counter, ANN, deltas, 2, S("a"), values), PAT_EDATA);
}

TEST(a_lost_reply_is_made_up_for_only_with_a_key) {
    const proxy_fault loss = {.action = DROP_REPLY, .command = "EVALSHA"};
    const pat_total total = {S("n"), 3};
    server *const own = server_start(NULL);
    proxy *const link = proxy_start(own);
    const pat_client_options options = {.url = proxy_url(link), .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    pat_counter_receipt receipt;
    int64_t value;
    use((pat_counter_options){0});

    proxy_inject(link, (proxy_fault){.action = DROP_REPLY, .command = "INCR"});
    RUN_FAILS(client, counter_add(counter, ANN, 1, NULL), PAT_EINDOUBT);
    proxy_inject(link, loss);
    RUN_OK(client, counter_add_once(counter, ANN, 10, S("a"), &receipt));
    EXPECT(receipt.repeated && receipt.value == 11);
    proxy_inject(link, loss);
    RUN_OK(client, counter_add_totals_once(counter, ANN, &total, 1, S("a"), &value));
    EXPECT_INT(value, 3);
    EXPECT_INT(proxy_count(link).faults, 3);
    pat_client_free(client);
    proxy_free(link);
    server_free(own);
}

TEST(a_durable_add_in_doubt_is_repeated_until_it_is_safe) {
    const pat_durability hasty = {.replicas = 1, .wait_ms = 50},
                         patient = {.replicas = 1, .wait_ms = PATIENCE_MS};
    server *const primary = server_start(NULL), *const replica = replica_start(primary, NULL);
    const pat_client_options options = {.url = primary->url, .timeout_ms = PATIENCE_MS};
    pat_counter_receipt receipt;
    use((pat_counter_options){0});
    server_pause(replica);
    for (int i = 0; i < 2; i++) { /* The repeat writes nothing, and must still not be confirmed. */
        pat_client *const client = MUST_MAKE(pat_client_new, &options);
        RUN_FAILS(client, pat_durable(counter_add_once(counter, ANN, 7, S("a"), &receipt), &hasty),
                  PAT_EINDOUBT);
        EXPECT_ZEROED(receipt);
        pat_client_free(client);
    }
    server_resume(replica);
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    RUN_OK(client, pat_durable(counter_add_once(counter, ANN, 7, S("a"), &receipt), &patient));
    EXPECT(receipt.repeated);
    EXPECT_INT(server_integer(replica, "GET hits:count{:ann}"), 7);
    pat_client_free(client);
    server_free(replica);
    server_free(primary);
}
