/* Between the table of channels and the pub/sub connections that carry them. */
#ifndef PAT__PUBSUB_CONNECTION_H
#define PAT__PUBSUB_CONNECTION_H

#include "engine/pubsub/channel.h"

typedef struct pat__pubsub_connection pat__pubsub_connection;

typedef struct pat__channel {
    pat__link link; /* In the unassigned list, or in one of its connection's. */
    pat__table_entry entry;
    pat__channels *channels;
    pat__pubsub_connection *connection;
    pat__list listeners;
    pat__timer timer;
    enum { PAT__UNASSIGNED, PAT__SUBSCRIBING, PAT__ACTIVE, PAT__DENIED, PAT__UNSUBSCRIBING } state;
    pat__channel_kind kind;
    pat_str name;
} pat__channel;

static inline pat__channel *pat__channel_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__channel, link);
}

/* channel.c */

pat__channel *pat__channel_find(const pat__channels *channels, pat__channel_kind kind,
                                pat_str name);
void pat__channel_notify(pat__channel *channel, const pat__channel_event *event);

/* Takes a channel off its connection, to be subscribed again after a pause. why may be NULL if it
 * was not yet subscribed and nothing is wrong. */
void pat__channel_interrupt(pat__channel *channel, const pat_error *why);
void pat__channel_deny(pat__channel *channel, const pat_error *why);

/* Whether a failure to connect may soon pass, so that it is no reason to deny a channel. */
static inline bool pat__channel_may_retry(const pat_error *why) {
    return why->status == PAT_EUNAVAILABLE || why->status == PAT_ENOMEM;
}

/* connection.c */

/* Subscribes on the connection to address, which is opened if need be. Returns false if memory is
 * out. */
bool pat__pubsub_subscribe(pat__channel *channel, const pat__address *address);

/* Unsubscribes an active channel that has left the table, and takes ownership of it. */
void pat__pubsub_unsubscribe(pat__channel *channel);

/* Makes sure that the connection is never quiet for longer than this without being pinged. */
void pat__pubsub_set_heartbeat(pat__pubsub_connection *self, int64_t heartbeat_ms);

/* Writes on each connection, and closes those that have no channels. */
void pat__pubsub_flush(pat__channels *channels);
void pat__pubsub_close(pat__channels *channels);

/* arg is the pat__channels. */
pat__node_observer_fn pat__pubsub_on_node_event;

#endif
