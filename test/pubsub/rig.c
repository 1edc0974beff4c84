#include "rig.h"

pat_pubsub *bus;
pat_subscriber *subscriber;
record heard;

void rig_teardown(void) {
    app_close();
    pat_pubsub_free(bus);
    bus = NULL;
    heard = (record){0};
}

void use_bus(bool sharded) {
    pat_pubsub_free(bus);
    bus = MUST_MAKE(pat_pubsub_new, &(pat_pubsub_options){.sharded = sharded});
}

static void tell(record *to, const char *a, const char *b, const char *c) {
    const size_t used = strlen(to->story);
    (void)snprintf(to->story + used, sizeof to->story - used, "%s%s%s", a, b, c);
}

static void on_message(pat_subscriber *self, const pat_message *message, void *arg) {
    record *const to = arg;
    subscriber = self;
    to->messages++;
    if (message->pattern.ptr)
        tell(to, message->pattern.ptr, ">", "");
    tell(to, message->channel.ptr, "=", message->payload.ptr);
    tell(to, " ", "", "");
    if (to->then)
        to->then(message);
}

static void on_subscribed(pat_subscriber *self, const pat_subscription *subscription, void *arg) {
    record *const to = arg;
    (void)self;
    to->subscribed++;
    to->unconfirmed = subscription->unconfirmed;
    tell(to, "+", subscription->name.ptr, " ");
}

static void on_gap(pat_subscriber *self, const pat_gap *gap, void *arg) {
    record *const to = arg;
    (void)self;
    to->gaps++;
    to->dropped += gap->dropped;
    tell(to, "!", gap->name.ptr, " ");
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
    options.arg = options.arg ? options.arg : &heard;
    return options;
}

void start_on_news(pat_subscriber_options options) {
    const pat_str news = S("news");
    options = recording(options);
    options.channels = &news;
    options.channel_count = 1;
    subscriber = MUST_MAKE(pat_subscriber_start, app_client, bus, &options);
}

void listen_to_news(pat_subscriber_options options) {
    const record *const to = recording(options).arg;
    start_on_news(options);
    APP_UNTIL(to->subscribed == 1);
}

void pass_on(pat_client *publisher, const char *channel, const char *payload) {
    const int before = heard.messages;
    RUN_OK(publisher, pubsub_publish(bus, pat_cstr(channel), pat_cstr(payload), NULL));
    APP_UNTIL(heard.messages > before);
}
