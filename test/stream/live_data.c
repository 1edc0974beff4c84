/* A stream while its key disappears, options change and callers crowd on it. */
#include "rig.h"

static void setup(void) {
    rig_setup();
    app_open(db_options());
}

DEPLOYMENT_FIXTURE(setup, rig_teardown)

static void delete_key(pat_str key) {
    EXPECT_INT(server_integer(db_owner(key), "DEL %s", key.ptr), 1);
}

static const pat_stream_entry *unfinished;

static pat_entry_outcome postpone(const pat_stream_entry *entry) {
    unfinished = entry;
    told.decide = NULL;
    return PAT_ENTRY_LATER;
}

TEST(a_consumer_reports_a_lost_stream_and_misses_no_later_entry, .rows = 2) {
    append("old");
    told.decide = row ? postpone : NULL;
    consume((pat_consumer_options){0});
    APP_UNTIL(told.entries == 1 && (row || db_calls("xreadgroup") >= 3));
    delete_key(S(KEY));
    append("new");
    if (row)
        pat_consumer_finish(consumer, unfinished, PAT_ENTRY_DONE);
    APP_UNTIL(told.entries == 2 && told.errors > 0);
    EXPECT_STORY("old:1 new:1 ");
}

static pat_entry_outcome reject(const pat_stream_entry *entry) {
    (void)entry;
    return PAT_ENTRY_REJECTED;
}

TEST(a_lost_dead_stream_is_made_again) {
    told.decide = reject;
    consume((pat_consumer_options){0});
    for (int i = 1; i <= 2; i++) {
        append("bad");
        APP_UNTIL(told.dead == i);
        delete_key(S(KEY ":dead"));
    }
}

static void note_done(const pat_error *outcome, void *done) {
    EXPECT_STATUS(outcome->status, PAT_OK);
    *(bool *)done = true;
}

TEST(a_follower_outlasts_its_stream) {
    bool done = false;
    const pat_op follow = pat_stream_follow(orders, append("old"), 9, HOUR_MS, &got);
    EXPECT(pat_start(app_client, follow, note_done, &done));
    APP_UNTIL(db_calls("xread") >= 2);
    delete_key(S(KEY));
    append("new");
    APP_UNTIL(done);
    EXPECT_STR(got.entries[0].payload, S("new"));
}

TEST(each_append_applies_its_own_cap_and_payload_field) {
    append_many(5);
    use_stream((pat_stream_options){.max_length = 2});
    append("capped");
    EXPECT_INT(length(), 2);
    use_stream((pat_stream_options){.max_length = 9, .payload_field = "body"});
    append("renamed");
    RUN_OK(db, pat_stream_latest(orders, 9, &got));
    EXPECT(got.count == 3 && got.entries[1].payload.len == 0);
    EXPECT_STR(pat_stream_field(&got.entries[1], "payload"), S("capped"));
    EXPECT_STR(got.entries[2].payload, S("renamed"));
}

TEST(a_changed_max_deliveries_applies_to_pending_entries, .rows = 2) {
    make_group();
    append("a");
    read_as(ANN, 1);
    consume((pat_consumer_options){.max_deliveries = row ? 2 : 1});
    APP_UNTIL(group_stats().pending == 0 && told.entries + told.dead == 1);
    EXPECT_STORY(row ? "a:2 " : "dead:abandoned ");
}

TEST(a_burst_takes_about_one_command_an_entry) {
    enum { ENTRIES = 10000 };
    const int64_t before = server_info(db_owner(S(KEY)), "total_commands_processed");
    consume((pat_consumer_options){0});
    append_many(ENTRIES);
    while (told.entries < ENTRIES)
        app_turn();
    EXPECT_BETWEEN(server_info(db_owner(S(KEY)), "total_commands_processed") - before, ENTRIES,
                   ENTRIES + ENTRIES / 5);
}
