/* subscriber - receives published messages, and stays subscribed through reconnects and slot moves.
 *
 * Messages of one channel arrive in order, at most once. Whenever some may have been missed, on_gap
 * says so. Callbacks run on the loop's thread, which alone may call these functions; they may
 * subscribe, unsubscribe, stop and close. What they are given lasts until they return. */
#ifndef PATTERNS_SUBSCRIBER_H
#define PATTERNS_SUBSCRIBER_H

#include "async.h"
#include "pubsub.h"

PAT_BEGIN_DECLS

typedef struct pat_subscriber pat_subscriber;

/* A message. It comes once for each subscription that matches it. */
typedef struct {
    pat_str channel, payload;
    pat_str pattern; /* The one that matched. ptr is NULL if the channel itself was subscribed. */
    uint64_t reserved[4];
} pat_message;

/* A subscription that the server has confirmed: whatever is published from now on arrives. */
typedef struct {
    pat_str name;
    bool is_pattern;
    size_t unconfirmed; /* This subscriber's subscriptions that are not yet confirmed. */
    uint64_t reserved[4];
} pat_subscription;

/* Messages of a subscription may have been missed. The gap is over, so state that is read afresh
 * now is kept up to date by the messages that follow. */
typedef struct {
    pat_str name;
    bool is_pattern;
    int64_t dropped; /* Because of max_buffered. 0: it was down, so the number is unknown. */
    int64_t down_ms; /* How long it was known to be down. */
    uint64_t reserved[4];
} pat_gap;

/* The first subscriptions, and the callbacks. Only on_message is required. */
typedef struct {
    const pat_str *channels;
    size_t channel_count;
    const pat_str *patterns; /* The server's globs, such as "orders.*". */
    size_t pattern_count;
    void (*on_message)(pat_subscriber *subscriber, const pat_message *message, void *arg);
    /* Once for each subscription, before its first message. */
    void (*on_subscribed)(pat_subscriber *subscriber, const pat_subscription *subscription,
                          void *arg);
    void (*on_gap)(pat_subscriber *subscriber, const pat_gap *gap, void *arg);
    void (*on_error)(const pat_error *error, void *arg); /* A failure that it recovers from. */
    void *arg;
    int64_t heartbeat_ms; /* A connection that is silent for so long is pinged. Default 5000. */
    /* Bytes that may wait for on_message; beyond that the oldest are dropped. Default 32 MiB. */
    int64_t max_buffered;
    uint64_t reserved[16];
} pat_subscriber_options;

/* Starts a subscriber, which keeps the loop alive until it is stopped. options is copied, and
 * pubsub may be freed. Returns NULL with PAT_EINVAL, PAT_ENOMEM, or PAT_ECANCELED if the client is
 * closing. */
pat_subscriber *pat_subscriber_start(pat_async *client, const pat_pubsub *pubsub,
                                     const pat_subscriber_options *options, pat_error *err);

/* Unsubscribes, drops the messages that wait, frees the subscriber and then calls stopped, which
 * may be NULL. No other callback runs after this call. Closing the client stops and frees it too.
 * NULL is ignored. */
void pat_subscriber_stop(pat_subscriber *subscriber, void (*stopped)(void *arg), void *arg);

/* Runs a subscriber on this thread, with connections of its own, so callbacks may use client.
 * Returns PAT_OK after pat_client_interrupt() or pat_subscriber_stop(). It waits out any outage,
 * but fails if a subscription of options is refused at start-up, as for a wrong password. */
PAT_MUST_USE pat_status pat_subscriber_run(pat_client *client, const pat_pubsub *pubsub,
                                           const pat_subscriber_options *options, pat_error *err);

/* Adds a channel, unless it has been added. on_subscribed follows. Fails with PAT_EINVAL,
 * PAT_ENOMEM, or PAT_ECANCELED if the subscriber is stopping. */
PAT_MUST_USE pat_status pat_subscriber_add(pat_subscriber *subscriber, pat_str channel,
                                           pat_error *err);

/* The same for a pattern. With a sharded handle it is PAT_EINVAL. */
PAT_MUST_USE pat_status pat_subscriber_add_pattern(pat_subscriber *subscriber, pat_str pattern,
                                                   pat_error *err);

/* Removes a channel, for which no callback runs afterwards. Returns whether it had been added. */
bool pat_subscriber_remove(pat_subscriber *subscriber, pat_str channel);

/* The same for a pattern. */
bool pat_subscriber_remove_pattern(pat_subscriber *subscriber, pat_str pattern);

PAT_END_DECLS
#endif
