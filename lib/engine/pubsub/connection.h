/* Between the table of channels and the connections that carry them. */
#ifndef PAT__FEED_H
#define PAT__FEED_H

#include "engine/pubsub/channel.h"

typedef struct pat__feed pat__feed;

typedef struct pat__channel {
    pat__link link; /* In the unplaced list, or in one of its feed's. */
    struct pat__channel *next_in_bucket;
    pat__engine *engine;
    pat__feed *feed;
    pat__list listeners;
    pat__timer timer;
    enum { PAT__UNPLACED, PAT__ASKED, PAT__ACTIVE, PAT__DENIED, PAT__LEAVING } state;
    pat__channel_kind kind;
    pat_str name;
} pat__channel;

pat__channel *pat__channel_find(const pat__engine *engine, pat__channel_kind kind, pat_str name);
void pat__channel_notify(pat__channel *channel, const pat__channel_event *event);

/* Takes a channel off its feed, to be subscribed again after a pause. why may be NULL if it was
 * not yet subscribed and nothing is wrong. */
void pat__channel_interrupt(pat__channel *channel, const pat_error *why);
void pat__channel_deny(pat__channel *channel, const pat_error *why);

/* Subscribes on a node's feed, which is opened if need be. Returns false if memory is out. */
bool pat__feed_add(pat__node *node, pat__channel *channel);

/* Unsubscribes an active channel that has left the table. The feed frees it. */
void pat__feed_remove(pat__channel *channel);

void pat__feed_flush(pat__feed *feed);

/* Makes sure that the feed is never silent for longer than this without being pinged. */
void pat__feed_watch(pat__feed *feed, int64_t heartbeat_ms);

/* Whether a failure to connect may soon pass, so that it is no reason to deny a channel. */
static inline bool pat__channel_may_retry(const pat_error *why) {
    return why->status == PAT_EUNAVAILABLE || why->status == PAT_ENOMEM;
}

#endif
