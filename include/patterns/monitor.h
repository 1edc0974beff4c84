/* monitor - what a client reports about itself: events and statistics. */
#ifndef PATTERNS_MONITOR_H
#define PATTERNS_MONITOR_H

#include "core.h"

PAT_BEGIN_DECLS

struct pat_client;
struct pat_async;

/* What happened. Later versions may add kinds: ignore those that you do not know. */
typedef enum {
    PAT_EVENT_CONNECTED,        /* A server answered the handshake and now takes work. */
    PAT_EVENT_LOST,             /* That connection ended; detail says why. */
    PAT_EVENT_FAILOVER,         /* address took over from the primary that detail names. */
    PAT_EVENT_SCRIPTS_RELOADED, /* The server had forgotten scripts; they are being sent again. */
    PAT_EVENT_BREAKER_OPENED, /* An outage has lasted a whole timeout, so calls fail at once. detail
                                 gives its cause. */
    PAT_EVENT_BREAKER_CLOSED  /* That outage is over; detail says how it ended. */
} pat_event_kind;

/* An event. Its strings are never NULL and last until the callback returns. */
typedef struct {
    pat_event_kind kind;
    const char *address;
    const char *detail;
    bool writes_only; /* Of a breaker: the outage concerns writes, and reads are served. */
    uint64_t reserved[5];
} pat_event;

/* Receives events, one at a time: on the loop of a pat_async; or on a thread that is inside a call
 * to a pat_client, or that runs one of its services. It holds up the client, so it should only log
 * or count. Running an operation, a Redlock function or a service's _run function on the same
 * pat_client from here is PAT_EINVAL. */
typedef void pat_event_fn(const pat_event *event, void *arg);

/* Totals since the client was made (or, in a forked child, since the fork), its services' work
 * included. */
typedef struct {
    uint64_t operations[32]; /* Completed operations, indexed by pat_status. */
    uint64_t round_trips;    /* Times that waiting work was written to a server together. */
    uint64_t fused;          /* Operations that shared a call to the server with others. */
    uint64_t retries;        /* Commands sent again after a refusal, a redirect or a loss. */
    uint64_t backlog;        /* Operations admitted and not yet completed, now. */
    uint64_t degraded;       /* Verdicts given without the server, by failing open. */
    uint64_t reserved[15];
} pat_stats;

/* Copies the client's statistics to out. Any thread may call it; it does no I/O. */
void pat_client_stats(const struct pat_client *client, pat_stats *out);

/* The same for a libuv client. */
void pat_async_stats(const struct pat_async *client, pat_stats *out);

PAT_END_DECLS
#endif
