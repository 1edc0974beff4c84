/* Subscriptions, for waiting operations and for subscribers.
 *
 * All listeners to a channel share one subscription, and all channels on a node share one
 * connection, its feed. A channel is subscribed again after any loss, for as long as it has
 * listeners. */
#ifndef PAT__CHANNEL_H
#define PAT__CHANNEL_H

#include "engine/net/connection.h"

typedef struct pat__node pat__node;

typedef enum { PAT__PLAIN_CHANNEL, PAT__PATTERN_CHANNEL, PAT__SHARD_CHANNEL } pat__channel_kind;

typedef struct {
    enum { PAT__SUBSCRIBED, PAT__MESSAGE, PAT__INTERRUPTED, PAT__REJECTED, PAT__DELAYED } what;
    pat_str channel, payload; /* Of a message. */
    const pat_error *why;     /* Of the last three. */
} pat__channel_event;

typedef struct pat__listener {
    /* Must not add or remove listeners. */
    void (*on_event)(struct pat__listener *listener, const pat__channel_event *event);
    void *owner;
    int64_t heartbeat_ms; /* If not 0, a feed that is silent for so long is pinged. */
    bool wants_delays;    /* Wants PAT__DELAYED: an attempt to subscribe failed, and more follow. */

    pat__link link;
    struct pat__channel *channel;
} pat__listener;

typedef struct {
    struct pat__channel **buckets;
    size_t bucket_count, count;
    pat__list unplaced; /* Channels that wait to be subscribed. */
    pat__timer retry;
    unsigned failures;
} pat__channels;

/* Returns false if memory is out. A listener that joins a live subscription hears no news of it. */
bool pat__listen(pat__engine *engine, pat__listener *listener, pat__channel_kind kind,
                 pat_str name);
void pat__unlisten(pat__listener *listener);
bool pat__is_listening(const pat__listener *listener);

/* The listener of this owner on a channel, or NULL. */
pat__listener *pat__listener_of(const pat__engine *engine, pat__channel_kind kind, pat_str name,
                                const void *owner);
bool pat__channel_exists(const pat__engine *engine, pat__channel_kind kind, pat_str name);

void pat__channels_init(pat__engine *engine);
void pat__channels_flush(pat__engine *engine);
void pat__channels_close(pat__engine *engine);

/* Moves the channels off a node that is no longer wanted. */
void pat__channels_leave(pat__node *node);

#endif
