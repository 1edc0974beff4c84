/* Listeners, and the channels that are made and removed for them. */
#include "engine/pubsub/connection.h"

#include <stdlib.h>

enum {
    LINGER_MS = 2000, /* A subscription outlives its last listener, since another often follows. */
    UNANSWERED_RETRY_MS = 20
};

bool pat__channel_exists(const pat__channels *channels, pat__channel_kind kind, pat_str name) {
    return pat__channel_find(channels, kind, name) != NULL;
}

pat__listener *pat__listener_of(const pat__channels *channels, pat__channel_kind kind, pat_str name,
                                const void *owner) {
    pat__channel *const channel = pat__channel_find(channels, kind, name);
    if (!channel)
        return NULL;
    PAT__EACH (at, &channel->listeners)
        if (PAT__CONTAINER_OF(at, pat__listener, link)->owner == owner)
            return PAT__CONTAINER_OF(at, pat__listener, link);
    return NULL;
}

static pat__channel *new_channel(pat__channels *channels, pat__channel_kind kind, pat_str name) {
    pat__channel *const channel = malloc(sizeof *channel + name.len + 1);
    if (!channel)
        return NULL;
    char *text = (char *)(channel + 1);
    *channel = (pat__channel){
        .channels = channels, .kind = kind, .name = pat__copy_and_advance(&text, name)};
    if (!pat__table_add(&channels->table, &channel->entry, pat__hash(name))) {
        free(channel);
        return NULL;
    }
    pat__list_init(&channel->link);
    pat__list_init(&channel->listeners);
    pat__channel_unassign(channel);
    return channel;
}

static void remove_channel(pat__channel *channel) {
    pat__table_remove(&channel->channels->table, &channel->entry);
    pat__timer_stop(&channel->timer);
    pat__list_remove(&channel->link);
    if (channel->state == PAT__ACTIVE)
        pat__pubsub_unsubscribe(channel);
    else
        free(channel);
}

static void on_timer(pat__timer *timer) {
    pat__channel *const channel = PAT__CONTAINER_OF(timer, pat__channel, timer);
    if (!pat__list_empty(&channel->listeners)) {
        if (channel->state == PAT__DENIED)
            pat__channel_unassign(channel);
    } else if (channel->state == PAT__SUBSCRIBING || channel->state == PAT__RESUBSCRIBING) {
        /* Its reply has yet to come. */
        pat__reactor_start_timer(channel->channels->router->reactor, timer, UNANSWERED_RETRY_MS,
                                 on_timer);
    } else {
        remove_channel(channel);
    }
}

bool pat__listen(pat__channels *channels, pat__listener *listener, pat__channel_kind kind,
                 pat_str name) {
    pat__channel *channel = pat__channel_find(channels, kind, name);
    listener->channel = channel = channel ? channel : new_channel(channels, kind, name);
    if (!channel)
        return false;
    pat__list_init(&listener->link);
    pat__list_move(&channel->listeners, &listener->link);
    if (channel->connection)
        pat__pubsub_set_heartbeat(channel->connection, listener->heartbeat_ms);
    else if (channel->state == PAT__DENIED && listener->wants_delays) /* It has to learn why. */
        pat__channel_unassign(channel);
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
        pat__reactor_start_timer(channel->channels->router->reactor, &channel->timer,
                                 listener->heartbeat_ms ? 0 : LINGER_MS, on_timer);
}

bool pat__is_listening(const pat__listener *listener) {
    return listener->channel && listener->channel->state == PAT__ACTIVE;
}

void pat__channels_init(pat__channels *channels, pat__router *router) {
    channels->router = router;
    pat__list_init(&channels->unassigned);
    pat__list_init(&channels->connections);
    router->observer = pat__pubsub_on_node_event;
    router->observer_arg = channels;
}

static void assign_channels(pat__channels *channels) {
    pat__topology *const topology = &channels->router->topology;
    const pat_error *const obstacle = &topology->breaker.cause;
    const bool can_route = pat__router_can_route(channels->router);
    PAT__EACH (at, &channels->unassigned) {
        pat__channel *const channel = pat__channel_at(at);
        const pat__node *const node =
            can_route ? pat__topology_node(topology, pat__key_slot(channel->name)) : NULL;
        if (pat__list_empty(&channel->listeners)) {
            remove_channel(channel);
        } else if (can_route &&
                   (!node || !pat__pubsub_subscribe(channel, &node->endpoint.address))) {
            pat__channel_interrupt(channel, &pat__no_memory);
            return; /* The rest wait with it. */
        } else if (!can_route && !pat__channel_may_retry(obstacle)) {
            pat__channel_deny(channel, obstacle);
        } else if (!can_route && !topology->primary && topology->breaker.consec_failures > 0) {
            pat__channel_notify(channel,
                                &(pat__channel_event){.what = PAT__DELAYED, .why = obstacle});
        }
    }
}

/* New credentials may be allowed what the old ones were denied. */
static void retry_denied(pat__channels *channels) {
    for (size_t i = 0; i < channels->table.bucket_count; i++)
        for (pat__table_entry *at = channels->table.buckets[i]; at; at = at->next)
            if (pat__channel_of(at)->state == PAT__DENIED)
                pat__channel_unassign(pat__channel_of(at));
}

void pat__channels_flush(pat__channels *channels) {
    const unsigned generation = channels->router->reactor->secrets->generation;
    if (channels->credentials_generation != generation) {
        channels->credentials_generation = generation;
        retry_denied(channels);
    }
    if (!pat__list_empty(&channels->unassigned) && !pat__timer_is_active(&channels->retry))
        assign_channels(channels);
    if (!pat__list_empty(&channels->connections))
        pat__pubsub_flush(channels);
}

void pat__channels_close(pat__channels *channels) {
    pat__pubsub_close(channels);
    for (size_t i = 0; i < channels->table.bucket_count; i++)
        for (pat__table_entry *at = channels->table.buckets[i], *next; at; at = next) {
            next = at->next;
            remove_channel(pat__channel_of(at));
        }
    free(channels->table.buckets);
}
