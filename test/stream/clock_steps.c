/* A stream on a server whose clock steps. */
#include "rig.h"
#include "support/stepped_server.h"

static stepped_server stepped;

static void setup(void) {
    stepped = stepped_server_start(NULL);
    const pat_client_options options = {.url = stepped.server->url, .timeout_ms = PATIENCE_MS};
    rig_setup();
    client = MUST_MAKE(pat_client_new, &options);
    app_open(options);
    make_group();
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(client);
    server_free(stepped.server);
}

FIXTURE(setup, teardown)

TEST(an_entry_that_was_delivered_under_a_fast_clock_is_claimed_on_time) {
    stepped_server_set_offset(&stepped, HOUR_MS);
    append("a");
    read_as(BOB, 1);
    stepped_server_set_offset(&stepped, 0);
    const int64_t began_ms = now_ms();
    consume((pat_consumer_options){.claim_after_ms = 100});
    APP_UNTIL(told.entries == 1);
    EXPECT(now_ms() - began_ms >= 99);
    EXPECT_STORY("a:2 ");
}

TEST(a_consumer_gets_every_entry_in_order_through_steps) {
    const int64_t offsets_ms[] = {HOUR_MS, 0, -HOUR_MS, 0};
    consume((pat_consumer_options){0});
    for (int i = 0; i < (int)COUNT_OF(offsets_ms); i++) {
        stepped_server_set_offset(&stepped, offsets_ms[i]);
        append(text("%d", i));
        APP_UNTIL(told.entries == i + 1 && group_stats().pending == 0);
    }
    EXPECT_STORY("0:1 1:1 2:1 3:1 ");
}

TEST(a_trim_under_a_fast_clock_keeps_what_a_group_needs) {
    int64_t removed;
    append_many(2);
    read_as(BOB, 1);
    stepped_server_set_offset(&stepped, HOUR_MS);
    RUN_OK(client, pat_stream_trim(orders, MINUTE_MS, &removed));
    EXPECT(removed == 0 && length() == 2);
}

static void note_outcome(const pat_error *outcome, void *to) {
    *(const char **)to = outcome->status == PAT_OK ? "ok" : text("%s", outcome->message);
}

/* The server times a blocked read by its wall clock. */
TEST(a_wait_ends_without_an_error_whichever_way_the_clock_steps, .rows = 2) {
    const char *outcome = NULL;
    const int64_t began_ms = now_ms();
    const pat_op read = pat_stream_read(orders, GROUP, ANN, 1, 1500, &got);
    EXPECT(pat_start(app_client, read, note_outcome, (void *)&outcome));
    APP_UNTIL(server_info(stepped.server, "blocked_clients") == 1);
    stepped_server_set_offset(&stepped, row ? HOUR_MS : -HOUR_MS);
    APP_UNTIL(outcome != NULL);
    EXPECT_STR(pat_cstr(outcome), S("ok"));
    EXPECT(got.count == 0 && now_ms() - began_ms >= 1500);
}
