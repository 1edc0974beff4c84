/* Publishing and subscribing on healthy servers. */
#include "rig.h"

static void setup(void) {
    app_open(db_options());
    use_pubsub(false);
}

DEPLOYMENT_FIXTURE(setup, rig_teardown)

static int64_t publish(const char *channel, const char *payload) {
    int64_t receivers;
    RUN_OK(db, pubsub_publish(pubsub, pat_cstr(channel), pat_cstr(payload), &receivers));
    return receivers;
}

static void add(const char *channel) {
    const int before = received.subscribed;
    EXPECT_STATUS(pat_subscriber_add(subscriber, pat_cstr(channel), NULL), PAT_OK);
    APP_UNTIL(received.subscribed > before);
}

TEST(messages_arrive_in_order_from_any_program, BOTH_KINDS) {
    use_pubsub(row);
    EXPECT_INT(publish("news", "early"), 0);
    listen_to_news((pat_subscriber_options){0});
    EXPECT_INT(publish("news", "1"), 1);
    server_do(db_owner(S("news")), "%s news 2", row ? "SPUBLISH" : "PUBLISH");
    server_do(db_owner(S("news")), "%s news other-kind", row ? "PUBLISH" : "SPUBLISH");
    publish("news", "3");
    APP_UNTIL(received.messages >= 3);
    EXPECT_LOG("+news news=1 news=2 news=3 ");
    EXPECT_INT(received.errors, 0);
}

TEST(an_ordinary_channel_and_a_pattern_receive_from_every_node) {
    SKIP_UNLESS(!db_is_managed());
    server *primaries[MAX_SERVERS];
    const size_t count = deployment_primaries(db_deployment(), primaries);
    listen_to_news((pat_subscriber_options){0});
    EXPECT_STATUS(pat_subscriber_add_pattern(subscriber, S("n*"), NULL), PAT_OK);
    APP_UNTIL(received.subscribed == 2);
    db_do("PUBLISH news x");
    APP_UNTIL(received.messages == 2 * (int)count);
    received.log[0] = '\0';
    publish_and_receive(db, "novel", "y");
    EXPECT(pat_subscriber_remove_pattern(subscriber, S("n*")));
    publish("novel", "ignored");
    publish_and_receive(db, "news", "z");
    EXPECT_LOG("n*>novel=y news=z ");
}

static void expect_binary(const pat_message *message) {
    EXPECT_STR(message->channel, S("a\0{}\r\n"));
    EXPECT_INT(message->payload.len, 1024 * 1024);
    EXPECT_INT(message->payload.ptr[message->payload.len - 1], 'z');
}

TEST(channels_and_payloads_are_any_bytes_up_to_the_limit, BOTH_KINDS) {
    enum { LIMIT = 1024 * 1024 };
    char *const bytes = allocate(LIMIT + 1);
    bytes[LIMIT - 1] = 'z';
    use_pubsub(row);
    listen_to_news((pat_subscriber_options){.max_buffered = 100});
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("a\0{}\r\n"), NULL), PAT_OK);
    APP_UNTIL(received.subscribed == 2);
    received.then = expect_binary;
    RUN_FAILS(db, pubsub_publish(pubsub, S("news"), ((pat_str){bytes, LIMIT + 1}), NULL),
              PAT_EINVAL);
    RUN_OK(db, pubsub_publish(pubsub, S("a\0{}\r\n"), ((pat_str){bytes, LIMIT}), NULL));
    APP_UNTIL(received.messages == 1);
    free(bytes);
}

TEST(a_removed_channel_is_unsubscribed_and_can_be_added_again, BOTH_KINDS) {
    use_pubsub(row);
    listen_to_news((pat_subscriber_options){0});
    add("sport");
    EXPECT_STATUS(pat_subscriber_add(subscriber, S("sport"), NULL), PAT_OK);
    publish_and_receive(db, "sport", "1");
    EXPECT(pat_subscriber_remove(subscriber, S("sport")));
    EXPECT(!pat_subscriber_remove(subscriber, S("sport")));
    APP_UNTIL(publish("sport", "ignored") == 0);
    add("sport");
    publish_and_receive(db, "sport", "2");
    EXPECT_LOG("+news +sport sport=1 +sport sport=2 ");
}

TEST(after_any_adds_and_removes_it_receives_only_its_channels, BOTH_KINDS) {
    enum { CHANNELS = 12 };
    bool wanted[CHANNELS] = {false};
    rng random = rng_new(1);
    int count = 0;
    use_pubsub(row);
    listen_to_news((pat_subscriber_options){0});
    for (int i = 0; i < 2000; i++) {
        const int64_t n = rng_between(&random, 0, CHANNELS - 1);
        const pat_str name = pat_cstr(text("c%d", (int)n));
        if (wanted[n])
            EXPECT(pat_subscriber_remove(subscriber, name));
        else
            EXPECT_STATUS(pat_subscriber_add(subscriber, name, NULL), PAT_OK);
        wanted[n] = !wanted[n];
        if (rng_chance(&random, 40))
            app_turn();
    }
    add("last");
    APP_UNTIL(received.unconfirmed == 0);
    for (int n = 0; n < CHANNELS; n++) {
        count += wanted[n];
        if (wanted[n])
            EXPECT_INT(publish(text("c%d", n), "x"), 1);
        else
            APP_UNTIL(publish(text("c%d", n), "x") == 0);
    }
    APP_UNTIL(received.messages >= count);
    EXPECT_INT(received.messages, count);
    EXPECT_INT(received.errors + received.gaps, 0);
}

TEST(subscribers_on_one_client_share_a_subscription) {
    static record other;
    listen_to_news((pat_subscriber_options){.arg = &other});
    pat_subscriber *const first = subscriber;
    listen_to_news((pat_subscriber_options){0});
    EXPECT_INT(publish("news", "1"), 1);
    APP_UNTIL(received.messages == 1 && other.messages == 1);
    pat_subscriber_stop(first, NULL, NULL);
    publish_and_receive(db, "news", "2");
    EXPECT_INT(other.messages, 1);
}

static void note_stopped(void *flag) {
    *(bool *)flag = true;
}

static bool stopped;

static void remove_channel(const pat_message *message) {
    EXPECT(pat_subscriber_remove(subscriber, message->channel));
    EXPECT_STR(message->payload, S("1"));
}

static void stop(const pat_message *message) {
    sleep_ms(2); /* So the unsubscribing falls due after this turn began. */
    pat_subscriber_stop(subscriber, note_stopped, &stopped);
    EXPECT_STATUS(pat_subscriber_add(subscriber, message->payload, NULL), PAT_ECANCELED);
}

static void close_client(const pat_message *message) {
    (void)message;
    pat_async_close(app_client, note_stopped, &stopped);
    app_client = NULL;
}

TEST(a_callback_may_remove_stop_or_close_and_is_not_called_again, .rows = 3) {
    void (*const actions[])(const pat_message *) = {remove_channel, stop, close_client};
    listen_to_news((pat_subscriber_options){0});
    received.then = actions[row];
    publish("news", "1");
    publish("news", "2");
    APP_UNTIL(publish("news", "3") == 0);
    EXPECT_LOG("+news news=1 ");
    if (row > 0)
        WAIT_UNTIL(!app_turn() && stopped);
}

static int64_t last_number = -1, skipped;

static void handle_slowly(const pat_message *message) {
    const int64_t number = strtoll(message->payload.ptr, NULL, 10);
    skipped += number - last_number - 1;
    EXPECT_INT(skipped, received.dropped); /* A gap is reported before what follows it. */
    last_number = number;
    sleep_ms(1);
}

TEST(a_slow_handler_loses_the_oldest_and_is_told_how_many) {
    enum { COUNT = 3000 };
    static pat_op ops[COUNT];
    listen_to_news((pat_subscriber_options){.max_buffered = 4096});
    received.then = handle_slowly;
    for (int i = 0; i < COUNT; i++)
        ops[i] = pubsub_publish(pubsub, S("news"), pat_cstr(text("%d", i)), NULL);
    RUN_ALL_OK(db, ops, COUNT);
    APP_UNTIL(last_number == COUNT - 1);
    EXPECT(received.dropped > 0);
    EXPECT_INT(received.messages + received.dropped, COUNT);
    EXPECT_OUTCOME(received.error, PAT_EOVERLOADED);
}

static void publish_when_subscribed(pat_subscriber *self, const pat_subscription *subscription,
                                    void *arg) {
    (void)self, (void)arg;
    publish(subscription->name.ptr, "hello");
}

static void interrupt(const pat_message *message) {
    (void)message;
    pat_client_interrupt(db);
}

TEST(a_blocking_program_runs_until_it_is_stopped_or_interrupted, .rows = 2) {
    const pat_subscriber_options options = recording((pat_subscriber_options){
        .channels = &S("news"), .channel_count = 1, .on_subscribed = publish_when_subscribed});
    pat_error err;
    received.then = row ? interrupt : stop;
    EXPECT_STATUS(pat_subscriber_run(db, pubsub, &options, &err), PAT_OK);
    EXPECT_OUTCOME(err, PAT_OK);
    EXPECT_LOG("news=hello ");
}

TEST(bad_arguments_are_refused) {
    const pat_str names[] = {S("fine"), {NULL, 3}};
    pat_subscriber_options options = {0};
    pat_error err;
    MUST_REFUSE(pat_pubsub_new, &(pat_pubsub_options){.max_payload = -2});
    RUN_FAILS(db, pubsub_publish(NULL, S("a"), S("b"), NULL), PAT_EINVAL);
    RUN_FAILS(db, pubsub_publish(pubsub, names[1], S("b"), NULL), PAT_EINVAL);
    EXPECT_MENTIONS(MUST_REFUSE(pat_subscriber_start, app_client, pubsub, &options), "on_message");
    options = recording(options);
    MUST_REFUSE(pat_subscriber_start, NULL, pubsub, &options);
    MUST_REFUSE(pat_subscriber_start, app_client, NULL, &options);
    MUST_REFUSE(pat_subscriber_start, app_client, pubsub, NULL);
    options.pattern_count = 2;
    MUST_REFUSE(pat_subscriber_start, app_client, pubsub, &options);
    options.patterns = names;
    MUST_REFUSE(pat_subscriber_start, app_client, pubsub, &options);
    options.pattern_count = 1;
    use_pubsub(true);
    EXPECT_STATUS(pat_subscriber_run(db, pubsub, &options, &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "sharded");
    EXPECT_STATUS(pat_subscriber_add(NULL, S("a"), NULL), PAT_EINVAL);
    EXPECT(!pat_subscriber_remove(NULL, S("a")));
    pat_subscriber_stop(NULL, NULL, NULL);
    WAIT_UNTIL(!app_turn());
}
