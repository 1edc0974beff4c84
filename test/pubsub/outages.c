/* A subscriber whose server or link fails. */
#include "rig.h"

enum { BRIEF_MS = 200 };

static server *redis;
static proxy *wire;
static pat_client *publisher;

static void setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    publisher = MUST_MAKE(pat_client_new,
                          &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    app_open((pat_client_options){.url = proxy_url(wire)});
    use_bus(false);
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(publisher);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

static void be_impatient(void) {
    app_open((pat_client_options){.url = proxy_url(wire), .timeout_ms = BRIEF_MS});
}

TEST(a_cut_is_reported_as_a_gap_in_its_place, BOTH_KINDS) {
    use_bus(row);
    listen_to_news((pat_subscriber_options){0});
    pass_on(publisher, "news", "1");
    proxy_cut(wire);
    RUN_OK(publisher, pubsub_publish(bus, S("news"), S("missed"), NULL));
    APP_UNTIL(heard.gaps == 1);
    pass_on(publisher, "news", "2");
    EXPECT_STORY("+news news=1 !news news=2 ");
    EXPECT_OUTCOME(heard.error, PAT_EUNAVAILABLE);
}

TEST(it_outlasts_an_outage_longer_than_every_timeout) {
    be_impatient();
    listen_to_news((pat_subscriber_options){.heartbeat_ms = 50});
    EXPECT_STATUS(pat_subscriber_add_pattern(subscriber, S("x*"), NULL), PAT_OK);
    APP_UNTIL(heard.subscribed == 2);
    server_kill(redis);
    app_run_for(3 * BRIEF_MS);
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("late"), NULL), PAT_OK);
    server_restart(redis);
    APP_UNTIL(heard.gaps >= 2 && heard.subscribed == 3);
    pass_on(publisher, "xyz", "1");
    pass_on(publisher, "late", "2");
    pass_on(publisher, "news", "3");
}

TEST(it_says_why_it_cannot_begin_and_then_reports_no_gap) {
    server_kill(redis);
    app_open((pat_client_options){.url = redis->url});
    start_on_news((pat_subscriber_options){0});
    APP_UNTIL(heard.errors > 0);
    EXPECT_MENTIONS(heard.error, redis->address);
    server_restart(redis);
    APP_UNTIL(heard.subscribed == 1);
    EXPECT_STORY("+news ");
}

TEST(it_says_that_no_sentinel_answers) {
    server_kill(redis);
    app_open((pat_client_options){.url = text("redis+sentinel://%s/main", redis->address)});
    start_on_news((pat_subscriber_options){0});
    APP_UNTIL(heard.errors > 0);
    EXPECT_MENTIONS(heard.error, "sentinel");
}

TEST(a_half_open_link_is_noticed) {
    be_impatient();
    listen_to_news((pat_subscriber_options){.heartbeat_ms = 20});
    APP_UNTIL(server_calls(redis, "ping") >= 4);
    proxy_blackhole(wire, true);
    APP_UNTIL(strstr(heard.error.message, "stopped answering"));
    proxy_blackhole(wire, false);
    APP_UNTIL(heard.gaps > 0);
    pass_on(publisher, "news", "1");
}

TEST(a_first_subscribe_that_is_never_answered_is_made_again) {
    be_impatient();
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
    heard.then = add_and_stall;
    proxy_delay(wire, 20);
    pass_on(publisher, "news", "more");
    APP_UNTIL(heard.subscribed == 2);
    EXPECT_INT(heard.errors + heard.gaps, 0);
}

TEST(a_forbidden_channel_is_named_and_spares_the_others) {
    server_do(redis, "ACL SETUSER default resetchannels &news");
    listen_to_news((pat_subscriber_options){0});
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("secret"), NULL), PAT_OK);
    APP_UNTIL(heard.errors == 1);
    EXPECT_OUTCOME(heard.error, PAT_EAUTH);
    EXPECT_MENTIONS(heard.error, "\"secret\"");
    pass_on(publisher, "news", "1");
    EXPECT_STORY("+news news=1 ");
}

TEST(a_plain_program_that_is_refused_from_the_start_returns, .rows = 2) {
    const pat_subscriber_options options =
        recording((pat_subscriber_options){.channels = &S("news"), .channel_count = 1});
    server_do(redis, row ? "ACL SETUSER default resetchannels" : "CONFIG SET requirepass secret");
    pat_error err;
    EXPECT_STATUS(pat_subscriber_run(publisher, bus, &options, &err), PAT_EAUTH);
    EXPECT_MENTIONS(err, "news");
}

TEST(a_publish_whose_reply_is_lost_is_not_repeated) {
    pat_client *const client = MUST_MAKE(
        pat_client_new, &(pat_client_options){.url = proxy_url(wire), .timeout_ms = PATIENCE_MS});
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "PUBLISH"});
    RUN_FAILS(client, pubsub_publish(bus, S("news"), S("x"), NULL), PAT_EINDOUBT);
    EXPECT_INT(server_calls(redis, "publish"), 1);
    pat_client_free(client);
}
