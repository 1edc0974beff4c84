/* The state of one channel's subscription, and telling its listeners of a change. */
#ifndef PAT__CHANNEL_STATE_H
#define PAT__CHANNEL_STATE_H

#include "engine/pubsub/channel.h"

typedef struct pat__pubsub_connection pat__pubsub_connection;

typedef struct pat__channel {
    pat__link link; /* In the unassigned list, or in one of its connection's. */
    pat__table_entry entry;
    pat__channels *channels;
    pat__pubsub_connection *connection;
    pat__list listeners;
    pat__timer timer;
    enum {
        PAT__UNASSIGNED,
        PAT__SUBSCRIBING,
        PAT__ACTIVE,
        PAT__RESUBSCRIBING, /* Still delivering, until the reply to a new AUTH comes. */
        PAT__DENIED,
        PAT__UNSUBSCRIBING
    } state;
    pat__channel_kind kind;
    pat_str name;
} pat__channel;

static inline pat__channel *pat__channel_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__channel, link);
}

static inline pat__channel *pat__channel_of(pat__table_entry *entry) {
    return PAT__CONTAINER_OF(entry, pat__channel, entry);
}

pat__channel *pat__channel_find(const pat__channels *channels, pat__channel_kind kind,
                                pat_str name);
void pat__channel_notify(pat__channel *channel, const pat__channel_event *event);

/* Puts a channel on the list of those that wait for a connection. */
void pat__channel_unassign(pat__channel *channel);

/* Takes a channel off its connection, to be subscribed again after a pause. why may be NULL if it
 * was not yet subscribed and nothing is wrong. */
void pat__channel_interrupt(pat__channel *channel, const pat_error *why);

/* The same for a subscription that was refused. Its pause is several seconds. */
void pat__channel_deny(pat__channel *channel, const pat_error *why);

/* Whether a failure to connect may soon pass, so that it is no reason to deny a channel. */
static inline bool pat__channel_may_retry(const pat_error *why) {
    return why->status == PAT_EUNAVAILABLE || why->status == PAT_ENOMEM;
}

#endif
