/* A subscriber whose server or link fails. */
#include "rig.h"

enum { SHORT_TIMEOUT_MS = 200 };

static server *redis;
static proxy *wire;
static pat_client *publisher;

static void setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    publisher = MUST_MAKE(pat_client_new,
                          &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    app_open((pat_client_options){.url = proxy_url(wire)});
    use_pubsub(false);
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(publisher);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

static void use_short_timeout(void) {
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = SHORT_TIMEOUT_MS});
}

TEST(a_lost_connection_is_reported_as_a_gap_between_the_messages, BOTH_KINDS) {
    use_pubsub(row);
    listen_to_news((pat_subscriber_options){0});
    publish_and_receive(publisher, "news", "1");
    proxy_cut(wire);
    RUN_OK(publisher, pubsub_publish(pubsub, S("news"), S("missed"), NULL));
    APP_UNTIL(received.gaps == 1);
    publish_and_receive(publisher, "news", "2");
    EXPECT_LOG("+news news=1 !news news=2 ");
    EXPECT_OUTCOME(received.error, PAT_EUNAVAILABLE);
}

TEST(it_outlasts_an_outage_longer_than_every_timeout) {
    use_short_timeout();
    listen_to_news((pat_subscriber_options){.heartbeat_ms = 50});
    EXPECT_STATUS(pat_subscriber_add_pattern(subscriber, S("x*"), NULL), PAT_OK);
    APP_UNTIL(received.subscribed == 2);
    server_kill(redis);
    app_run_for(3 * SHORT_TIMEOUT_MS);
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("late"), NULL), PAT_OK);
    server_restart(redis);
    APP_UNTIL(received.gaps >= 2 && received.subscribed == 3);
    publish_and_receive(publisher, "xyz", "1");
    publish_and_receive(publisher, "late", "2");
    publish_and_receive(publisher, "news", "3");
}

TEST(it_says_why_it_cannot_begin_and_then_reports_no_gap) {
    server_kill(redis);
    app_open((pat_client_options){.url = redis->url});
    start_on_news((pat_subscriber_options){0});
    APP_UNTIL(received.errors > 0);
    EXPECT_MENTIONS(received.error, redis->address);
    server_restart(redis);
    APP_UNTIL(received.subscribed == 1);
    EXPECT_LOG("+news ");
}

TEST(it_says_that_no_sentinel_answers) {
    server_kill(redis);
    app_open((pat_client_options){.url = text("redis+sentinel://%s/main", redis->address)});
    start_on_news((pat_subscriber_options){0});
    APP_UNTIL(received.errors > 0);
    EXPECT_MENTIONS(received.error, "sentinel");
}

TEST(a_half_open_link_is_noticed) {
    use_short_timeout();
    listen_to_news((pat_subscriber_options){.heartbeat_ms = 20});
    APP_UNTIL(server_calls(redis, "ping") >= 4);
    proxy_blackhole(wire, true);
    APP_UNTIL(strstr(received.error.message, "stopped answering"));
    proxy_blackhole(wire, false);
    APP_UNTIL(received.gaps > 0);
    publish_and_receive(publisher, "news", "1");
}

TEST(a_first_subscribe_that_is_never_answered_is_sent_again) {
    use_short_timeout();
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "SUBSCRIBE", .bytes = S("*3\r\n")});
    listen_to_news((pat_subscriber_options){.heartbeat_ms = PAT_OFF});
    EXPECT(proxy_count(wire).connections >= 2);
}

static void add_and_stall(const pat_message *message) {
    EXPECT_STATUS(pat_subscriber_add(subscriber, message->payload, NULL), PAT_OK);
    sleep_ms(1100);
}

TEST(a_stalled_handler_does_not_make_a_healthy_link_look_dead) {
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = 1000});
    listen_to_news((pat_subscriber_options){.heartbeat_ms = 20});
    received.then = add_and_stall;
    proxy_delay(wire, 20);
    publish_and_receive(publisher, "news", "more");
    APP_UNTIL(received.subscribed == 2);
    EXPECT_INT(received.errors + received.gaps, 0);
}

TEST(a_forbidden_channel_is_reported_and_the_others_work) {
    server_do(redis, "ACL SETUSER default resetchannels &news");
    listen_to_news((pat_subscriber_options){0});
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("secret"), NULL), PAT_OK);
    APP_UNTIL(received.errors == 1);
    EXPECT_OUTCOME(received.error, PAT_EAUTH);
    EXPECT_MENTIONS(received.error, "\"secret\"");
    publish_and_receive(publisher, "news", "1");
    EXPECT_LOG("+news news=1 ");
}

TEST(a_blocking_program_that_is_refused_from_the_start_returns, .rows = 2) {
    const pat_subscriber_options options =
        recording((pat_subscriber_options){.channels = &S("news"), .channel_count = 1});
    server_do(redis, row ? "ACL SETUSER default resetchannels" : "CONFIG SET requirepass secret");
    pat_error err;
    EXPECT_STATUS(pat_subscriber_run(publisher, pubsub, &options, &err), PAT_EAUTH);
    EXPECT_MENTIONS(err, "news");
}

TEST(a_publish_whose_reply_is_lost_is_not_repeated) {
    pat_client *const client = MUST_MAKE(
        pat_client_new, &(pat_client_options){.url = proxy_url(wire), .timeout_ms = PATIENCE_MS});
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "PUBLISH"});
    RUN_FAILS(client, pubsub_publish(pubsub, S("news"), S("x"), NULL), PAT_EINDOUBT);
    EXPECT_INT(server_calls(redis, "publish"), 1);
    pat_client_free(client);
}
