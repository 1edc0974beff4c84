/* Repairs that must not leave damage behind. */
#include "rig.h"
#include "support/app_loop.h"

FIXTURE(stepped_setup, stepped_teardown)

static void note_success(const pat_error *outcome, void *has_ended) {
    EXPECT_OUTCOME(*outcome, PAT_OK);
    *(bool *)has_ended = true;
}

TEST(a_repair_starts_again_if_a_key_is_lost_behind_it, .rows = 2) {
    bool has_ended = false;
    int64_t recovered;
    PUSH(S("a"), .order_key = S("k"));
    PUSH(S("b"), .order_key = S("k"));
    EXPECT_STR(reserve(9, 0), S("a"));
    app_open((pat_client_options){.url = stepped.server->url});
    EXPECT(pat_start(app_client, pat_queue_repair(queue, &recovered), note_success, &has_ended));
    while (server_calls(stepped.server, "zscan") == 0) /* Its second pass. */
        app_turn();
    server_do(stepped.server, "DEL mail:queue{mail}:%s", row ? "leased" : "heads");
    APP_UNTIL(has_ended);
    app_close();
    EXPECT_INT(recovered, 1);
    EXPECT_STR(reserve(9, 0), S(""));
    EXPECT_COUNTS(.ready = 1, .leased = 1);
}

TEST(the_rebuilt_index_of_results_lasts_as_long_as_they_do) {
    int64_t recovered;
    for (int hours = 1; hours <= 2; hours++) {
        USE_QUEUE(.keep_done_ms = hours * HOUR_MS);
        PUSH(hours == 1 ? S("short") : S("long"));
        reserve(1, 0);
        ack_all();
    }
    EXPECT(ASK(pat_queue_cancel(queue, S("long"), &answer)));
    server_do(stepped.server, "DEL mail:queue{mail}:finished");
    RUN_OK(client, pat_queue_repair(queue, &recovered));
    EXPECT_INT(server_integer(stepped.server, "PEXPIRETIME mail:queue{mail}:finished"),
               server_integer(stepped.server, "PEXPIRETIME mail:queue{mail}:results"));
}
