/* The consumer, when its server, its link or its own process fails. */
#include "rig.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHORT_TIMEOUT_MS = 200 };

static server *redis;
static proxy *wire;

static void setup(void) {
    rig_setup();
    redis = server_start(NULL);
    wire = proxy_start(redis);
    client = MUST_MAKE(pat_client_new,
                       &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    app_open((pat_client_options){.url = proxy_url(wire)});
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(client);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

static void use_short_timeout(void) {
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = SHORT_TIMEOUT_MS});
}

TEST(it_outlasts_a_long_outage_and_the_loss_of_its_group) {
    use_short_timeout();
    consume((pat_consumer_options){.only_new = true, .retry_ms = 50});
    APP_UNTIL(server_info(redis, "blocked_clients") == 1);
    server_kill(redis);
    app_run_for(5 * SHORT_TIMEOUT_MS);
    EXPECT(told.errors > 0);
    server_restart(redis);
    append("a");
    APP_UNTIL(told.entries >= 1 && group_stats().pending == 0);
}

TEST(entries_in_a_lost_reply_are_recovered_before_newer_ones) {
    make_group();
    append_many(3);
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "XREADGROUP"});
    consume((pat_consumer_options){.batch = 2, .claim_after_ms = HOUR_MS});
    APP_UNTIL(told.entries == 3);
    EXPECT_STORY("0:2 1:2 2:1 ");
    EXPECT_OUTCOME(told.error, PAT_EINDOUBT);
}

TEST(an_acknowledgement_that_fails_is_sent_again) {
    append("a");
    proxy_inject(wire,
                 (proxy_fault){ANSWER_INSTEAD, "XACK", .times = 2, .bytes = S("-ERR no\r\n")});
    consume((pat_consumer_options){0});
    APP_UNTIL(told.entries == 1 && group_stats().pending == 0);
    EXPECT_STORY("a:1 ");
}

static pat_entry_outcome lose_the_server(const pat_stream_entry *entry) {
    (void)entry;
    server_kill(redis);
    begin_stop();
    return PAT_ENTRY_DONE;
}

TEST(a_stop_in_an_outage_ends) {
    use_short_timeout();
    append_many(3);
    told.decide = lose_the_server;
    consume((pat_consumer_options){0});
    APP_UNTIL(told.stopped);
    EXPECT(told.errors > 0);
}

static pat_entry_outcome reject(const pat_stream_entry *entry) {
    (void)entry;
    return PAT_ENTRY_REJECTED;
}

TEST(an_entry_stays_pending_until_it_can_move_to_the_dead_stream) {
    server_do(redis, "SET %s:dead text", KEY);
    append("a");
    told.decide = reject;
    consume((pat_consumer_options){.claim_after_ms = 50});
    APP_UNTIL(told.errors > 0);
    EXPECT_OUTCOME(told.error, PAT_EDATA);
    EXPECT(told.dead == 0 && group_stats().pending == 1);
    server_do(redis, "DEL %s:dead", KEY);
    APP_UNTIL(told.dead == 1);
    EXPECT_INT(group_stats().pending, 0);
}

static void consume_slowly(pat_entry_outcome (*decide)(const pat_stream_entry *entry)) {
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = 2 * SHORT_TIMEOUT_MS});
    append_many(4);
    told.decide = decide;
    consume((pat_consumer_options){.claim_after_ms = HOUR_MS});
}

static void outlast_the_timeout(void) {
    sleep_ms(2 * SHORT_TIMEOUT_MS + 20);
}

static pat_entry_outcome block_and_reject_one(const pat_stream_entry *entry) {
    (void)entry;
    if (told.entries > 1)
        outlast_the_timeout();
    return told.entries == 2 ? PAT_ENTRY_REJECTED : PAT_ENTRY_DONE;
}

TEST(a_handler_that_outlasts_the_timeout_does_not_fail_a_dead_letter) {
    consume_slowly(block_and_reject_one);
    APP_UNTIL(told.entries == 4 && (told.errors > 0 || group_stats().pending == 0));
    EXPECT_INT(told.dead, 1);
    EXPECT_INT(server_integer(redis, "XLEN %s:dead", KEY), 1);
}

static pat_entry_outcome cut_the_link_and_block(const pat_stream_entry *entry) {
    (void)entry;
    if (told.entries == 1)
        server_do(redis, "CLIENT KILL TYPE normal");
    if (told.entries < 4)
        outlast_the_timeout();
    else
        EXPECT_BETWEEN(group_stats().pending, 1, 3);
    return PAT_ENTRY_DONE;
}

TEST(it_reconnects_between_handlers_that_outlast_the_timeout) {
    consume_slowly(cut_the_link_and_block);
    APP_UNTIL(told.entries == 4 && group_stats().pending == 0);
}

static pat_entry_outcome crash_at_poison(const pat_stream_entry *entry) {
    if (strcmp(entry->payload.ptr, "poison") == 0)
        (void)raise(SIGKILL);
    return PAT_ENTRY_DONE;
}

TEST(an_entry_that_kills_its_consumer_is_dead_and_its_neighbours_are_not) {
    const pat_consumer_options options = recording((pat_consumer_options){.max_deliveries = 3});
    append("before");
    append("poison");
    append("after");
    told.decide = crash_at_poison;
    for (int run = 0; run < 3; run++) {
        int status;
        const pid_t child = fork();
        if (child == 0)
            _exit((int)pat_consumer_run(client, orders, &options, NULL));
        EXPECT_INT(waitpid(child, &status, 0), child);
        EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    }
    consume(options);
    APP_UNTIL(told.dead == 1 && group_stats().pending == 0);
    EXPECT(strstr(told.story, "dead:abandoned ") && strstr(told.story, "after:2 "));
    EXPECT_INT(server_integer(redis, "XLEN %s:dead", KEY), 1);
}

static const pat_str malformed[] = {
#define BYTES(literal) \
    { literal, sizeof(literal) - 1 }
    BYTES(":1\r\n"),
    BYTES("*1\r\n*0\r\n"),
    BYTES("*1\r\n*2\r\n$1\r\nx\r\n*0\r\n"),
    BYTES("*1\r\n*2\r\n$3\r\n1-1\r\n*1\r\n$1\r\na\r\n"),
    BYTES("*1\r\n*2\r\n$3\r\n1-1\r\n*2\r\n:1\r\n:2\r\n"),
#undef BYTES
};

TEST(a_malformed_entry_is_a_protocol_error, .rows = COUNT_OF(malformed)) {
    pat_client *const far = MUST_MAKE(
        pat_client_new, &(pat_client_options){.url = proxy_url(wire), .timeout_ms = PATIENCE_MS});
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "XREVRANGE", .bytes = malformed[row]});
    RUN_FAILS(far, stream_latest(orders, 9, &got), PAT_EPROTOCOL);
    EXPECT_ZEROED(got);
    pat_client_free(far);
}
