/* The table of channels, and their listeners. */
#include "engine/pubsub/connection.h"

#include "core/wire.h"
#include "engine/routing/node.h"
#include "engine/runners/engine.h"

#include <stdlib.h>

enum {
    LINGER_MS = 2000, /* A subscription outlives its last listener, since another often follows. */
    UNANSWERED_RETRY_MS = 20,
    DENIED_RETRY_MS = 5000
};

static pat__channel **bucket_of(const pat__channels *table, pat_str name) {
    return &table->buckets[pat__hash(name) % table->bucket_count];
}

pat__channel *pat__channel_find(const pat__engine *engine, pat__channel_kind kind, pat_str name) {
    pat__channel *channel = engine->channels.count > 0 ? *bucket_of(&engine->channels, name) : NULL;
    while (channel && (channel->kind != kind || !pat__equal(channel->name, name)))
        channel = channel->next_in_bucket;
    return channel;
}

bool pat__channel_exists(const pat__engine *engine, pat__channel_kind kind, pat_str name) {
    return pat__channel_find(engine, kind, name) != NULL;
}

pat__listener *pat__listener_of(const pat__engine *engine, pat__channel_kind kind, pat_str name,
                                const void *owner) {
    pat__channel *const channel = pat__channel_find(engine, kind, name);
    if (!channel)
        return NULL;
    PAT__EACH (at, &channel->listeners)
        if (PAT__CONTAINER_OF(at, pat__listener, link)->owner == owner)
            return PAT__CONTAINER_OF(at, pat__listener, link);
    return NULL;
}

static void insert(pat__channels *table, pat__channel *channel) {
    pat__channel **const bucket = bucket_of(table, channel->name);
    channel->next_in_bucket = *bucket;
    *bucket = channel;
}

static bool make_room(pat__channels *table) {
    if (table->count < table->bucket_count)
        return true;
    pat__channel **const old = table->buckets;
    const size_t old_count = table->bucket_count;
    pat__channel **const buckets = calloc(old_count * 2 + 16, sizeof(pat__channel *));
    if (!buckets)
        return false;
    table->buckets = buckets;
    table->bucket_count = old_count * 2 + 16;
    for (size_t i = 0; i < old_count; i++)
        for (pat__channel *channel = old[i], *next; channel; channel = next) {
            next = channel->next_in_bucket;
            insert(table, channel);
        }
    free(old);
    return true;
}

static void place_again(pat__channel *channel) {
    channel->state = PAT__UNPLACED;
    channel->feed = NULL;
    pat__list_move(&channel->engine->channels.unplaced, &channel->link);
    pat__engine_schedule(channel->engine);
}

static pat__channel *new_channel(pat__engine *engine, pat__channel_kind kind, pat_str name) {
    pat__channel *const channel =
        make_room(&engine->channels) ? malloc(sizeof *channel + name.len + 1) : NULL;
    if (!channel)
        return NULL;
    char *text = (char *)(channel + 1);
    *channel =
        (pat__channel){.engine = engine, .kind = kind, .name = pat__copy_and_advance(&text, name)};
    pat__list_init(&channel->link);
    pat__list_init(&channel->listeners);
    insert(&engine->channels, channel);
    engine->channels.count++;
    place_again(channel);
    return channel;
}

static void remove_channel(pat__channel *channel) {
    pat__channels *const table = &channel->engine->channels;
    pat__channel **place = bucket_of(table, channel->name);
    while (*place != channel)
        place = &(*place)->next_in_bucket;
    *place = channel->next_in_bucket;
    table->count--;
    pat__timer_stop(&channel->timer);
    pat__list_remove(&channel->link);
    if (channel->state == PAT__ACTIVE)
        pat__feed_remove(channel);
    else
        free(channel);
}

static void on_timer(pat__timer *timer) {
    pat__channel *const channel = PAT__CONTAINER_OF(timer, pat__channel, timer);
    if (!pat__list_empty(&channel->listeners)) {
        if (channel->state == PAT__DENIED)
            place_again(channel);
    } else if (channel->state == PAT__ASKED) { /* Its answer has yet to be counted off. */
        pat__engine_start_timer(channel->engine, timer, UNANSWERED_RETRY_MS, on_timer);
    } else {
        remove_channel(channel);
    }
}

bool pat__listen(pat__engine *engine, pat__listener *listener, pat__channel_kind kind,
                 pat_str name) {
    pat__channel *channel = pat__channel_find(engine, kind, name);
    listener->channel = channel = channel ? channel : new_channel(engine, kind, name);
    if (!channel)
        return false;
    pat__list_init(&listener->link);
    pat__list_move(&channel->listeners, &listener->link);
    if (channel->feed)
        pat__feed_watch(channel->feed, listener->heartbeat_ms);
    else if (channel->state == PAT__DENIED && listener->wants_delays) /* It has to learn why. */
        place_again(channel);
    return true;
}

void pat__unlisten(pat__listener *listener) {
    pat__channel *const channel = listener->channel;
    if (!channel)
        return;
    listener->channel = NULL;
    pat__list_remove(&listener->link);
    /* A subscriber's channel may be a busy one, and is left at once. */
    if (pat__list_empty(&channel->listeners))
        pat__engine_start_timer(channel->engine, &channel->timer,
                                listener->heartbeat_ms ? 0 : LINGER_MS, on_timer);
}

bool pat__is_listening(const pat__listener *listener) {
    return listener->channel && listener->channel->state == PAT__ACTIVE;
}

void pat__channel_notify(pat__channel *channel, const pat__channel_event *event) {
    PAT__EACH (at, &channel->listeners) {
        pat__listener *const listener = PAT__CONTAINER_OF(at, pat__listener, link);
        if (event->what == PAT__SUBSCRIBED)
            pat__feed_watch(channel->feed, listener->heartbeat_ms);
        if (event->what != PAT__DELAYED || listener->wants_delays)
            listener->on_event(listener, event);
    }
}

void pat__channel_interrupt(pat__channel *channel, const pat_error *why) {
    pat__engine *const engine = channel->engine;
    pat__channels *const table = &engine->channels;
    const bool was_active = channel->state == PAT__ACTIVE;
    place_again(channel);
    if (!pat__timer_is_active(&table->retry))
        pat__engine_start_timer(engine, &table->retry,
                                pat__engine_backoff_ms(engine, table->failures++), NULL);
    if (why)
        pat__channel_notify(
            channel, &(pat__channel_event){.what = was_active ? PAT__INTERRUPTED : PAT__DELAYED,
                                           .why = why});
}

void pat__channel_deny(pat__channel *channel, const pat_error *why) {
    channel->state = PAT__DENIED;
    channel->feed = NULL;
    pat__list_remove(&channel->link);
    pat__engine_start_timer(channel->engine, &channel->timer, DENIED_RETRY_MS, on_timer);
    pat__channel_notify(channel, &(pat__channel_event){.what = PAT__REJECTED, .why = why});
}

void pat__channels_init(pat__engine *engine) {
    pat__list_init(&engine->channels.unplaced);
}

static void place_channels(pat__engine *engine) {
    const pat_error *const obstacle = &engine->topology.gate.cause;
    const bool usable = pat__topology_usable(engine);
    PAT__EACH (at, &engine->channels.unplaced) {
        pat__channel *const channel = PAT__CONTAINER_OF(at, pat__channel, link);
        pat__node *const node =
            usable ? pat__topology_node(engine, pat__key_slot(channel->name)) : NULL;
        if (pat__list_empty(&channel->listeners)) {
            remove_channel(channel);
        } else if (usable && (!node || !pat__feed_add(node, channel))) {
            pat__channel_interrupt(channel, &pat__no_memory);
            return; /* The rest wait with it. */
        } else if (!usable && !pat__channel_may_retry(obstacle)) {
            pat__channel_deny(channel, obstacle);
        } else if (!usable && engine->topology.gate.failures > 0) {
            pat__channel_notify(channel,
                                &(pat__channel_event){.what = PAT__DELAYED, .why = obstacle});
        }
    }
}

void pat__channels_flush(pat__engine *engine) {
    if (!pat__list_empty(&engine->channels.unplaced) &&
        !pat__timer_is_active(&engine->channels.retry))
        place_channels(engine);
    PAT__EACH (at, &engine->topology.nodes) {
        const pat__node *const node = PAT__CONTAINER_OF(at, pat__node, link);
        if (node->feed)
            pat__feed_flush(node->feed);
    }
}

void pat__channels_close(pat__engine *engine) {
    pat__channels *const table = &engine->channels;
    PAT__EACH (at, &engine->topology.nodes)
        pat__channels_leave(PAT__CONTAINER_OF(at, pat__node, link));
    for (size_t i = 0; i < table->bucket_count; i++)
        for (pat__channel *channel = table->buckets[i], *next; channel; channel = next) {
            next = channel->next_in_bucket;
            remove_channel(channel);
        }
    free(table->buckets);
}
