/* The consumer, on healthy servers. */
#include "rig.h"

static void setup(void) {
    rig_setup();
    app_open(db_options());
}

DEPLOYMENT_FIXTURE(setup, rig_teardown)

/* Both figures must come from one call: between two, a read can turn the lag into pending entries.
 */
static bool is_all_done(void) {
    const pat_stream_group group = group_stats();
    return group.pending == 0 && group.lag == 0;
}

static void await_all_done(void) {
    APP_UNTIL(is_all_done());
}

static bool is_blocked(void) {
    return server_info(db_owner(S(KEY)), "blocked_clients") == 1;
}

TEST(it_makes_its_group_and_works_in_order, .rows = 2) {
    append("old");
    consume((pat_consumer_options){.only_new = row});
    APP_UNTIL(is_blocked());
    append("a");
    append("b");
    await_all_done();
    EXPECT_STORY(row ? "a:1 b:1 " : "old:1 a:1 b:1 ");
    begin_stop();
    WAIT_UNTIL(!app_turn());
    EXPECT(told.stopped && told.errors == 0 && !is_blocked());
}

TEST(a_backlog_takes_one_read_and_one_ack_a_batch) {
    append_many(1000);
    consume((pat_consumer_options){.batch = 100});
    await_all_done();
    EXPECT_INT(told.entries, 1000);
    EXPECT_BETWEEN(db_calls("xack"), 5, 100);
    EXPECT_BETWEEN(db_calls("xreadgroup"), 10, 50);
}

TEST(its_own_pending_entries_come_first_and_a_live_rivals_are_left) {
    make_group();
    append_many(4);
    read_as(BOB, 1);
    read_as(ANN, 2);
    consume((pat_consumer_options){0});
    APP_UNTIL(told.entries == 3 && group_stats().pending == 1);
    EXPECT_STORY("1:2 2:2 3:1 ");
}

TEST(a_dead_rivals_entries_are_claimed) {
    make_group();
    append_many(2);
    read_as(BOB, 2);
    consume((pat_consumer_options){.claim_after_ms = 100});
    await_all_done();
    EXPECT_STORY("0:2 1:2 ");
}

TEST(pending_entries_that_were_trimmed_are_reported_and_it_goes_on, .rows = 2) {
    use_stream((pat_stream_options){.max_length = 2});
    make_group();
    append_many(2);
    read_as(row ? BOB : ANN, 2);
    append_many(2);
    consume((pat_consumer_options){.claim_after_ms = 100});
    await_all_done();
    EXPECT(told.lost == 2 && told.entries == 2 && told.errors == 0);
}

TEST(without_on_lost_a_lost_entry_is_an_error) {
    pat_consumer_options options = recording((pat_consumer_options){0});
    options.on_lost = NULL;
    make_group();
    append("a");
    read_as(ANN, 1);
    server_do(db_owner(S(KEY)), "XTRIM %s MAXLEN 0", KEY);
    MUST_MAKE(pat_consumer_start, app_client, orders, &options);
    await_all_done();
    EXPECT_OUTCOME(told.error, PAT_EDATA);
}

static pat_entry_outcome refuse(const pat_stream_entry *entry) {
    return strcmp(entry->payload.ptr, "bad") == 0 ? PAT_ENTRY_REJECTED : PAT_ENTRY_FAILED;
}

TEST(an_entry_that_keeps_failing_is_retried_with_pauses_and_then_dead) {
    char id[PAT_STREAM_ID_SIZE];
    pat_stream_id_format(append("a"), id);
    const int64_t began_ms = now_ms();
    told.decide = refuse;
    consume((pat_consumer_options){.max_deliveries = 3, .retry_ms = 50});
    APP_UNTIL(told.dead == 1);
    EXPECT(now_ms() - began_ms >= 50 + 100 - 5);
    EXPECT_STORY("a:1 a:2 a:3 dead:failed ");
    EXPECT_INT(group_stats().pending, 0);

    use_stream((pat_stream_options){.name = KEY ":dead"});
    EXPECT_STR(FETCH(stream_latest(orders, 9, &got)), S("a:0 "));
    EXPECT_STR(pat_stream_field(got.entries, "dead:id"), pat_cstr(id));
    EXPECT_STR(pat_stream_field(got.entries, "dead:group"), GROUP);
    EXPECT_STR(pat_stream_field(got.entries, "dead:deliveries"), S("3"));
    EXPECT_STR(pat_stream_field(got.entries, "dead:reason"), S("failed"));
}

TEST(a_rejected_entry_goes_at_once_to_the_chosen_dead_stream) {
    pat_stream *const dead = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "dead"});
    append("bad");
    told.decide = refuse;
    consume((pat_consumer_options){.dead = dead});
    pat_stream_free(dead);
    APP_UNTIL(told.dead == 1);
    EXPECT_STORY("bad:1 dead:rejected ");
    EXPECT_INT(server_integer(db_owner(S("dead")), "XLEN dead"), 1);
}

static const pat_stream_entry *unfinished[8];

static pat_entry_outcome postpone(const pat_stream_entry *entry) {
    unfinished[told.entries - 1] = entry;
    return PAT_ENTRY_LATER;
}

TEST(a_stop_waits_for_running_entries_and_gives_back_the_rest, .rows = 2) {
    append_many(5);
    told.decide = postpone;
    consume((pat_consumer_options){.concurrency = 2});
    APP_UNTIL(told.entries == 2);
    pat_consumer_finish(consumer, unfinished[1], PAT_ENTRY_DONE);
    APP_UNTIL(told.entries == 3);
    if (row) {
        pat_async_close(app_client, NULL, NULL);
        app_client = NULL;
    }
    begin_stop();
    APP_UNTIL(FETCH(stream_claim(orders, GROUP, BOB, HOUR_MS, pat_stream_start(), 9, &got)).len);
    EXPECT_STR(describe(&got), S("3:1 4:1 "));
    EXPECT(!told.stopped);
    EXPECT_STR(unfinished[0]->payload, S("0"));
    pat_consumer_finish(consumer, unfinished[0], PAT_ENTRY_DONE);
    pat_consumer_finish(consumer, unfinished[2], PAT_ENTRY_DONE);
    APP_UNTIL(told.stopped);
    EXPECT_STORY("0:1 1:1 2:1 ");
    EXPECT_INT(group_stats().pending, 2);
}

TEST(unfinished_entries_are_renewed) {
    append_many(2);
    told.decide = postpone;
    consume((pat_consumer_options){.claim_after_ms = 60});
    APP_UNTIL(db_calls("xclaim") >= 10);
    told.decide = NULL;
    pat_consumer_finish(consumer, unfinished[0], PAT_ENTRY_DONE);
    await_all_done();
    EXPECT_STORY("0:1 1:1 ");
}

TEST(it_drains_a_full_server) {
    make_group();
    append_many(3);
    read_as(ANN, 1);
    db_set_full(true);
    consume((pat_consumer_options){0});
    await_all_done();
    EXPECT_STORY("0:2 1:1 2:1 ");
}

static pat_entry_outcome stop_now(const pat_stream_entry *entry) {
    (void)entry;
    begin_stop();
    return PAT_ENTRY_DONE;
}

static pat_entry_outcome interrupt(const pat_stream_entry *entry) {
    (void)entry;
    pat_client_interrupt(db);
    return PAT_ENTRY_DONE;
}

TEST(a_blocking_program_returns_with_its_work_acknowledged, .rows = 2) {
    const pat_consumer_options options = recording((pat_consumer_options){0});
    append_many(3);
    told.decide = row ? interrupt : stop_now;
    EXPECT_STATUS(pat_consumer_run(db, orders, &options, NULL), PAT_OK);
    EXPECT_BETWEEN(told.entries, 1, row ? 3 : 1);
    EXPECT_INT(group_stats().pending, 3 - told.entries);
}

TEST(bad_options_and_foreign_keys_are_refused) {
    const pat_consumer_options bad[] = {{.name = ""},     {.batch = 1001},  {.concurrency = -1},
                                        {.retry_ms = -1}, {.dead = orders}, {.reserved = {1}}};
    pat_consumer_options options;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        options = recording(bad[i]);
        MUST_REFUSE(pat_consumer_start, app_client, orders, &options);
    }
    options = recording((pat_consumer_options){0});
    MUST_REFUSE(pat_consumer_start, app_client, NULL, &options);
    MUST_REFUSE(pat_consumer_start, NULL, orders, &options);
    server_do(db_owner(S(KEY)), "SET %s text", KEY);
    EXPECT_STATUS(pat_consumer_run(db, orders, &options, NULL), PAT_EDATA);
}

TEST(a_name_too_long_for_the_default_dead_stream_is_explained) {
    char name[PAT_MAX_NAME + 1] = {0};
    const pat_consumer_options options = recording((pat_consumer_options){0});
    use_stream((pat_stream_options){.name = memset(name, 'x', PAT_MAX_NAME)});
    EXPECT_MENTIONS(MUST_REFUSE(pat_consumer_start, app_client, orders, &options), "dead");
}
