#include "rig.h"

pat_pubsub *pubsub;
pat_subscriber *subscriber;
record received;

void rig_teardown(void) {
    app_close();
    pat_pubsub_free(pubsub);
    pubsub = NULL;
    received = (record){0};
}

void use_pubsub(bool sharded) {
    pat_pubsub_free(pubsub);
    pubsub = MUST_MAKE(pat_pubsub_new, &(pat_pubsub_options){.sharded = sharded});
}

static void append_to_log(record *to, const char *a, const char *b, const char *c) {
    const size_t used = strlen(to->log);
    (void)snprintf(to->log + used, sizeof to->log - used, "%s%s%s", a, b, c);
}

static void on_message(pat_subscriber *self, const pat_message *message, void *arg) {
    record *const to = arg;
    subscriber = self;
    to->messages++;
    if (message->pattern.ptr)
        append_to_log(to, message->pattern.ptr, ">", "");
    append_to_log(to, message->channel.ptr, "=", message->payload.ptr);
    append_to_log(to, " ", "", "");
    if (to->then)
        to->then(message);
}

static void on_subscribed(pat_subscriber *self, const pat_subscription *subscription, void *arg) {
    record *const to = arg;
    (void)self;
    to->subscribed++;
    to->unconfirmed = subscription->unconfirmed;
    append_to_log(to, "+", subscription->name.ptr, " ");
}

static void on_gap(pat_subscriber *self, const pat_gap *gap, void *arg) {
    record *const to = arg;
    (void)self;
    to->gaps++;
    to->dropped += gap->dropped;
    append_to_log(to, "!", gap->name.ptr, " ");
}

static void on_error(const pat_error *error, void *arg) {
    record *const to = arg;
    to->errors++;
    to->error = *error;
}

pat_subscriber_options recording(pat_subscriber_options options) {
    options.on_message = on_message;
    options.on_subscribed = options.on_subscribed ? options.on_subscribed : on_subscribed;
    options.on_gap = on_gap;
    options.on_error = on_error;
    options.arg = options.arg ? options.arg : &received;
    return options;
}

void start_on_news(pat_subscriber_options options) {
    const pat_str news = S("news");
    options = recording(options);
    options.channels = &news;
    options.channel_count = 1;
    subscriber = MUST_MAKE(pat_subscriber_start, app_client, pubsub, &options);
}

void listen_to_news(pat_subscriber_options options) {
    const record *const to = recording(options).arg;
    start_on_news(options);
    APP_UNTIL(to->subscribed == 1);
}

void publish_and_receive(pat_client *publisher, const char *channel, const char *payload) {
    const int before = received.messages;
    RUN_OK(publisher, pubsub_publish(pubsub, pat_cstr(channel), pat_cstr(payload), NULL));
    APP_UNTIL(received.messages > before);
}
