/* Subscriptions, for waiting operations and for subscribers.
 *
 * All listeners to a channel share one subscription, and all channels on a server share one
 * connection. A channel is subscribed again after any loss, for as long as it has listeners. */
#ifndef PAT__CHANNEL_H
#define PAT__CHANNEL_H

#include "core/table.h"
#include "engine/routing/router.h"

typedef enum { PAT__PLAIN_CHANNEL, PAT__PATTERN_CHANNEL, PAT__SHARD_CHANNEL } pat__channel_kind;

typedef struct {
    enum { PAT__SUBSCRIBED, PAT__MESSAGE, PAT__INTERRUPTED, PAT__REJECTED, PAT__DELAYED } what;
    pat_str channel, payload; /* Of a message. */
    const pat_error *why;     /* Of the last three. NULL if an interruption was planned. */
} pat__channel_event;

typedef struct pat__listener {
    /* Must not add or remove listeners. */
    void (*on_event)(struct pat__listener *listener, const pat__channel_event *event);
    void *owner;
    int64_t heartbeat_ms; /* If not 0, a connection that is quiet for so long is pinged. */
    bool wants_delays;    /* Wants PAT__DELAYED: an attempt to subscribe failed, and more follow. */

    pat__link link;
    struct pat__channel *channel;
} pat__listener;

/* An engine's channels. */
typedef struct {
    pat__router *router;
    pat__table table;
    pat__list unassigned; /* Channels that wait for a connection. */
    pat__list connections;
    pat__timer retry;
    pat__timer refresh; /* Asks for a new slot map. */
    unsigned consec_failures;
    unsigned credentials_generation; /* The latest that it has seen. */
} pat__channels;

/* Returns false if memory is out. A listener that joins a live subscription gets no
 * PAT__SUBSCRIBED. */
bool pat__listen(pat__channels *channels, pat__listener *listener, pat__channel_kind kind,
                 pat_str name);
void pat__unlisten(pat__listener *listener);
bool pat__is_listening(const pat__listener *listener);

/* The listener of this owner on a channel, or NULL. */
pat__listener *pat__listener_of(const pat__channels *channels, pat__channel_kind kind, pat_str name,
                                const void *owner);
bool pat__channel_exists(const pat__channels *channels, pat__channel_kind kind, pat_str name);

/* channels must be zeroed. It becomes the router's observer. */
void pat__channels_init(pat__channels *channels, pat__router *router);
void pat__channels_flush(pat__channels *channels);
void pat__channels_close(pat__channels *channels);

#endif
