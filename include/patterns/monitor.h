/* monitor - what a client reports about itself: events, traces and statistics. */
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
    PAT_EVENT_BREAKER_CLOSED, /* That outage is over; detail says how it ended. */
    PAT_EVENT_CREDENTIALS_REFUSED /* An open connection was refused the new credentials. */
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
 * or count. Running an operation or a service's _run function on the same pat_client from here
 * is PAT_EINVAL. */
typedef void pat_event_fn(const pat_event *event, void *arg);

/* A completed operation. It holds no subject, session id or message. Its strings last until the
 * callback returns. */
typedef struct {
    const char *name;    /* Such as "ratelimit_check". */
    pat_str handle_name; /* Not terminated. Empty if the operation has no handle. */
    pat_status status;
    int64_t duration_us; /* From its start, retries and waiting included. */
    bool degraded;       /* Its verdict was given without the server. */
    bool waited;         /* It waited as asked, such as for a lock or a job. */
    uint64_t reserved[8];
} pat_operation_info;

/* Receives each completed operation before its caller does, those of the client's services too. It
 * runs where pat_event_fn does, but a pat_client with services may call it on several threads at
 * once. It holds up the client, so it should only record, and it must not use the client. */
typedef void pat_operation_fn(const pat_operation_info *info, void *arg);

/* The number of buckets in the latency histogram. */
#define PAT_LATENCY_BUCKETS 12

/* The longest duration that a bucket of the histogram counts: from 100 microseconds up to 2.5
 * seconds, and INT64_MAX for the last. */
int64_t pat_latency_bound_us(size_t bucket);

/* Totals since the client was made (or, in a forked child, since the fork), its services' work
 * included. */
typedef struct {
    uint64_t operations[32]; /* Completed operations, indexed by pat_status. */
    uint64_t round_trips;    /* Times that work was sent to a server in one turn of the loop. */
    uint64_t fused;          /* Operations that shared a call to the server with others. */
    uint64_t retries;        /* Commands sent again after a refusal, a redirect or a loss. */
    uint64_t backlog;        /* Operations admitted and not yet completed, now. */
    uint64_t degraded; /* Verdicts given without the server, by failing open or by a fallback. */
    /* Operations by duration, each in one bucket, without those that waited as asked. */
    uint64_t latency[PAT_LATENCY_BUCKETS];
    uint64_t latency_sum_us; /* Their durations, added up. */
    uint64_t reserved[2];
} pat_stats;

/* Copies the client's statistics to out. Any thread may call it; it does no I/O. */
void pat_client_stats(const struct pat_client *client, pat_stats *out);

/* The same for a libuv client. */
void pat_async_stats(const struct pat_async *client, pat_stats *out);

/* Formats the statistics of count clients as one page of Prometheus text, with a terminator. Each
 * gets its entry of names, which must be distinct UTF-8, as the label "client". For one client,
 * names may be NULL. 8 KiB for each client hold names of 64 bytes; too small a buffer is
 * PAT_EINVAL, and is left empty. */
pat_status pat_stats_prometheus(const pat_stats *stats, const char *const *names, size_t count,
                                char *buffer, size_t size, pat_error *err);

PAT_END_DECLS
#endif
