/* Queues what the engine's channels receive, and passes it to the application's callbacks. */
#include "patterns/subscriber.h"

#include "core/clock.h"
#include "patterns/pubsub/internal.h"
#include "services/blocking.h"
#include "services/service.h"
#include "services/subscriber/message_queue.h"

#include <stdlib.h>

enum { DEFAULT_HEARTBEAT_MS = 5000, DEFAULT_MAX_BUFFERED = 32 * 1024 * 1024 };

typedef struct {
    pat__link link;
    pat__listener listener;
    pat__message_source source;
    pat_str name;
    bool is_pattern, from_options;
    bool confirmed; /* The server has confirmed it at least once. */
    bool announced; /* on_subscribed has been called. */
    int64_t down_since_ms, down_ms;
} subscription;

struct pat_subscriber {
    pat__service service;
    pat_subscriber_options options;
    bool sharded;
    pat__list subscriptions;
    pat__list removed;  /* Freed after work(): the running callback may still use their names. */
    size_t unannounced; /* Subscriptions that await their on_subscribed. */
    pat__message_queue queue;
};

static subscription *subscription_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, subscription, link);
}

static void on_confirmed(pat_subscriber *self, subscription *sub) {
    if (sub->confirmed)
        sub->down_ms += pat__monotonic_ms() - sub->down_since_ms;
    pat__message_queue_notify(&self->queue,
                              sub->confirmed ? &sub->source.resumed : &sub->source.confirmed);
    sub->confirmed = true;
    pat__service_wake(&self->service, 0);
}

static void on_rejected(pat_subscriber *self, const subscription *sub, const pat_error *why) {
    pat_error error;
    pat__error(&error, why->status, "cannot subscribe to \"%.*s\": %s", PAT__SHOW(sub->name),
               why->message);
    if (sub->from_options && !sub->confirmed)
        pat__service_startup_error(&self->service, &error);
    else
        pat__service_error(&self->service, &error);
}

static void on_event(pat__listener *listener, const pat__channel_event *event) {
    static const pat_error overflow = {
        PAT_EOVERLOADED,
        "messages come faster than on_message takes them, and some were dropped; speed it up or "
        "raise max_buffered",
        {0}};
    pat_subscriber *const self = listener->owner;
    subscription *const sub = PAT__CONTAINER_OF(listener, subscription, listener);
    switch (event->what) {
    case PAT__MESSAGE:
        if (!pat__message_queue_push(&self->queue, &sub->source, event->channel, event->payload))
            pat__service_error(&self->service, &overflow);
        pat__service_wake(&self->service, 0);
        break;
    case PAT__SUBSCRIBED:
        on_confirmed(self, sub);
        break;
    case PAT__REJECTED:
        on_rejected(self, sub, event->why);
        break;
    case PAT__INTERRUPTED:
        sub->down_since_ms = pat__monotonic_ms();
        if (event->why)
            pat__service_error(&self->service, event->why);
        break;
    case PAT__DELAYED:
        pat__service_error(&self->service, event->why);
        break;
    }
}

static void deliver_message(pat_subscriber *self, const subscription *sub,
                            pat__queued_message *queued) {
    const pat_message message = {.channel = queued->channel,
                                 .payload = queued->payload,
                                 .pattern = sub->is_pattern ? sub->name : (pat_str){NULL, 0}};
    self->options.on_message(self, &message, self->options.arg);
    free(queued);
}

static void announce(pat_subscriber *self, subscription *sub) {
    const pat_subscription event = {
        .name = sub->name, .is_pattern = sub->is_pattern, .unconfirmed = --self->unannounced};
    sub->announced = true;
    if (self->options.on_subscribed)
        self->options.on_subscribed(self, &event, self->options.arg);
}

static void report_gap(pat_subscriber *self, subscription *sub, bool overflowed) {
    pat_gap gap = {.name = sub->name, .is_pattern = sub->is_pattern};
    if (overflowed) {
        gap.dropped = sub->source.dropped;
        sub->source.dropped = 0;
    } else {
        gap.down_ms = sub->down_ms;
        sub->down_ms = 0;
    }
    if (self->options.on_gap)
        self->options.on_gap(self, &gap, self->options.arg);
}

static void deliver(pat_subscriber *self, pat__queued *item) {
    subscription *const sub = PAT__CONTAINER_OF(item->source, subscription, source);
    if (item->kind == PAT__QUEUED_MESSAGE)
        deliver_message(self, sub, (pat__queued_message *)item);
    else if (item->kind == PAT__QUEUED_CONFIRMED)
        announce(self, sub);
    else
        report_gap(self, sub, item->kind == PAT__QUEUED_OVERFLOWED);
}

static void unsubscribe(pat_subscriber *self, subscription *sub) {
    pat__unlisten(&sub->listener);
    pat__message_queue_purge(&self->queue, &sub->source);
    self->unannounced -= !sub->announced;
    pat__list_move(&self->removed, &sub->link);
}

static void free_removed(pat_subscriber *self) {
    PAT__EACH (at, &self->removed)
        free(subscription_at(at));
    pat__list_init(&self->removed);
}

static void free_subscriber(pat_subscriber *self) {
    for (pat__queued *item; (item = pat__message_queue_pop(&self->queue)) != NULL;)
        if (item->kind == PAT__QUEUED_MESSAGE)
            free(item);
    PAT__EACH (at, &self->subscriptions)
        unsubscribe(self, subscription_at(at));
    free_removed(self);
    pat__service_free(&self->service, self);
}

static void work(pat__service *service) {
    pat_subscriber *const self = PAT__CONTAINER_OF(service, pat_subscriber, service);
    for (pat__queued *item;
         !service->stopping && (item = pat__message_queue_pop(&self->queue)) != NULL;) {
        deliver(self, item);
        if (pat__service_should_yield(service))
            break;
    }
    if (service->stopping)
        free_subscriber(self);
    else
        free_removed(self);
}

static pat__channel_kind kind_of(const pat_subscriber *self, bool is_pattern) {
    return is_pattern      ? PAT__PATTERN_CHANNEL
           : self->sharded ? PAT__SHARD_CHANNEL
                           : PAT__PLAIN_CHANNEL;
}

static subscription *find(pat_subscriber *self, pat_str name, bool is_pattern) {
    pat__listener *const listener = pat__listener_of(pat__engine_channels(self->service.engine),
                                                     kind_of(self, is_pattern), name, self);
    return listener ? PAT__CONTAINER_OF(listener, subscription, listener) : NULL;
}

static bool check_name(const pat_subscriber *self, pat_str name, bool is_pattern, pat_error *err) {
    const char *const what = is_pattern ? "a pattern" : "a channel";
    if (!name.ptr && name.len > 0)
        return pat__error(err, PAT_EINVAL, "%s is NULL but has length %zu", what, name.len);
    if (name.len > PAT_MAX_SUBJECT)
        return pat__error(err, PAT_EINVAL, "%s has %zu bytes; the limit is %d", what, name.len,
                          PAT_MAX_SUBJECT);
    return !is_pattern || !self->sharded ||
           pat__error(err, PAT_EINVAL,
                      "the pattern \"%.*s\" would match no sharded channel; publish and subscribe "
                      "without the option sharded",
                      PAT__SHOW(name));
}

static bool subscribe(pat_subscriber *self, pat_str name, bool is_pattern, bool from_options,
                      pat_error *err) {
    if (!check_name(self, name, is_pattern, err))
        return false;
    if (find(self, name, is_pattern))
        return true;
    subscription *const sub = malloc(sizeof *sub + name.len + 1);
    if (!sub)
        return pat__out_of_memory(err);
    char *text = (char *)(sub + 1);
    *sub = (subscription){.listener = {.on_event = on_event,
                                       .owner = self,
                                       .heartbeat_ms = self->options.heartbeat_ms,
                                       .wants_delays = true},
                          .name = pat__copy_and_advance(&text, name),
                          .is_pattern = is_pattern,
                          .from_options = from_options};
    if (!pat__listen(pat__engine_channels(self->service.engine), &sub->listener,
                     kind_of(self, is_pattern), sub->name)) {
        free(sub);
        return pat__out_of_memory(err);
    }
    pat__message_source_init(&sub->source);
    pat__list_init(&sub->link);
    pat__list_move(&self->subscriptions, &sub->link);
    self->unannounced++;
    if (pat__is_listening(&sub->listener))
        on_confirmed(self, sub);
    return true;
}

static pat_status add_subscription(pat_subscriber *self, pat_str name, bool is_pattern,
                                   pat_error *err) {
    pat_error outcome = {.status = PAT_OK};
    if (!self)
        pat__error(&outcome, PAT_EINVAL, "subscriber is NULL");
    else if (self->service.stopping)
        pat__error(&outcome, PAT_ECANCELED, "the subscriber is stopping");
    else
        subscribe(self, name, is_pattern, false, &outcome);
    if (err)
        *err = outcome;
    return outcome.status;
}

pat_status pat_subscriber_add(pat_subscriber *subscriber, pat_str channel, pat_error *err) {
    return add_subscription(subscriber, channel, false, err);
}

pat_status pat_subscriber_add_pattern(pat_subscriber *subscriber, pat_str pattern, pat_error *err) {
    return add_subscription(subscriber, pattern, true, err);
}

static bool remove_subscription(pat_subscriber *self, pat_str name, bool is_pattern) {
    subscription *const sub =
        self && check_name(self, name, is_pattern, NULL) ? find(self, name, is_pattern) : NULL;
    if (!sub)
        return false;
    unsubscribe(self, sub);
    pat__service_wake(&self->service, 0);
    return true;
}

bool pat_subscriber_remove(pat_subscriber *subscriber, pat_str channel) {
    return remove_subscription(subscriber, channel, false);
}

bool pat_subscriber_remove_pattern(pat_subscriber *subscriber, pat_str pattern) {
    return remove_subscription(subscriber, pattern, true);
}

static bool check_options(const pat_pubsub *pubsub, const pat_subscriber_options *options,
                          pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err))
        return false;
    const char *const missing = !pubsub                                        ? "pubsub"
                                : !options->on_message                         ? "on_message"
                                : options->channel_count && !options->channels ? "channels"
                                : options->pattern_count && !options->patterns ? "patterns"
                                                                               : NULL;
    if (missing) {
        pat__error(err, PAT_EINVAL, "%s is NULL", missing);
        return false;
    }
    return pat__option_duration("heartbeat_ms", options->heartbeat_ms, err) &&
           pat__option_range("max_buffered", options->max_buffered, PAT_OFF, PTRDIFF_MAX, err);
}

pat_subscriber *pat_subscriber_start(pat_async *client, const pat_pubsub *pubsub,
                                     const pat_subscriber_options *options, pat_error *err) {
    if (!pat__service_can_start(client, err) || !check_options(pubsub, options, err))
        return NULL;
    pat_subscriber *const self = malloc(sizeof *self);
    if (!self) {
        pat__out_of_memory(err);
        return NULL;
    }
    *self = (pat_subscriber){
        .service = {.work = work, .on_error = options->on_error, .arg = options->arg},
        .options = *options,
        .sharded = pubsub->sharded};
    self->options.heartbeat_ms =
        pat__setting(options->heartbeat_ms, DEFAULT_HEARTBEAT_MS, PAT_MAX_DURATION_MS);
    pat__list_init(&self->subscriptions);
    pat__list_init(&self->removed);
    pat__message_queue_init(&self->queue, (size_t)pat__setting(options->max_buffered,
                                                               DEFAULT_MAX_BUFFERED, PTRDIFF_MAX));
    pat__service_start(&self->service, client);

    bool ok = true;
    for (size_t i = 0; ok && i < options->channel_count; i++)
        ok = subscribe(self, options->channels[i], false, true, err);
    for (size_t i = 0; ok && i < options->pattern_count; i++)
        ok = subscribe(self, options->patterns[i], true, true, err);
    if (!ok) {
        free_subscriber(self);
        return NULL;
    }
    pat__error_clear(err);
    return self;
}

void pat_subscriber_stop(pat_subscriber *subscriber, void (*stopped)(void *arg), void *arg) {
    if (!subscriber)
        return;
    subscriber->service.on_error = NULL;
    pat__service_stop(&subscriber->service, stopped, arg);
}

static pat__service *start_service(pat_async *engine, const void *pubsub, const void *options,
                                   pat_error *err) {
    pat_subscriber *const self = pat_subscriber_start(engine, pubsub, options, err);
    return self ? &self->service : NULL;
}

pat_status pat_subscriber_run(pat_client *client, const pat_pubsub *pubsub,
                              const pat_subscriber_options *options, pat_error *err) {
    return pat__run_blocking(client, start_service, pubsub, options, err);
}
