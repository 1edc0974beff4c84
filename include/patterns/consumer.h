/* consumer - works through a stream as one member of a group, at least once.
 *
 * It creates the group if need be, handles the entries that are pending under its name from an
 * earlier run, and then reads new entries and claims those that others have left idle. An entry
 * that fails too often moves to a dead stream. Callbacks run on the loop's thread, which alone may
 * call these functions. */
#ifndef PATTERNS_CONSUMER_H
#define PATTERNS_CONSUMER_H

#include "async.h"
#include "stream.h"

PAT_BEGIN_DECLS

typedef struct pat_consumer pat_consumer;

/* What became of an entry. */
typedef enum {
    PAT_ENTRY_DONE = 0, /* It is acknowledged. */
    PAT_ENTRY_FAILED,   /* It is delivered again after a delay, or is dead after its last try. */
    PAT_ENTRY_REJECTED, /* It can never succeed, and is dead at once. */
    PAT_ENTRY_LATER     /* Call pat_consumer_finish() later. The entry stays valid until then. */
} pat_entry_outcome;

/* Who consumes, and how. group, name and on_entry are required. */
typedef struct {
    const char *group;
    const char *name; /* Unique among the group's running consumers, and kept across restarts. */
    pat_entry_outcome (*on_entry)(pat_consumer *consumer, const pat_stream_entry *entry, void *arg);
    /* A pending entry was trimmed or deleted. Without this callback, on_error gets PAT_EDATA. */
    void (*on_lost)(pat_consumer *consumer, pat_stream_id id, void *arg);
    /* An entry has moved to the dead stream. reason is "failed", "rejected" or "abandoned". */
    void (*on_dead)(pat_consumer *consumer, const pat_stream_entry *entry, const char *reason,
                    void *arg);
    void (*on_error)(const pat_error *error, void *arg); /* A failure that it recovers from. */
    void *arg;
    bool only_new;      /* If it creates the group at start-up, existing entries are skipped. */
    int batch;          /* Entries read at a time, up to 1000. By default up to 64, and fewer if the
 handler is slow, which leaves the rest to other consumers. */
    int concurrency;    /* Entries that may await pat_consumer_finish(), up to 1000. Default 1. */
    int max_deliveries; /* Default 10. */
    int64_t claim_after_ms; /* Idle time after which a consumer counts as dead. Default 30,000. */
    int64_t retry_ms; /* The first retry delay. It doubles, up to claim_after_ms. Default 1000. */
    const pat_stream *dead; /* Default: the stream's name and ":dead", with the same cap. */
    uint64_t reserved[16];
} pat_consumer_options;

/* Starts a consumer, which keeps the loop alive until it is stopped. options is copied, and the
 * streams may be freed. Returns NULL with PAT_EINVAL, PAT_ENOMEM, or PAT_ECANCELED if the client is
 * closing. */
pat_consumer *pat_consumer_start(pat_async *client, const pat_stream *stream,
                                 const pat_consumer_options *options, pat_error *err);

/* Gives the outcome of an entry, by the pointer that on_entry got, which is invalid afterwards.
 * Call it once for each PAT_ENTRY_LATER, also while the consumer stops. NULL is ignored. */
void pat_consumer_finish(pat_consumer *consumer, const pat_stream_entry *entry,
                         pat_entry_outcome outcome);

/* Starts no more entries, and gives back those that were read ahead, without using a delivery. When
 * the rest are finished and acknowledged, or that has failed, it frees the consumer and calls
 * stopped, which may be NULL. Closing the client does the same. NULL is ignored. */
void pat_consumer_stop(pat_consumer *consumer, void (*stopped)(void *arg), void *arg);

/* Runs a consumer on this thread, with connections of its own, so callbacks may use client.
 * PAT_ENTRY_LATER counts as PAT_ENTRY_FAILED here. Returns PAT_OK after pat_client_interrupt() or
 * pat_consumer_stop(). It waits out any outage, but fails if the server refuses it at start-up, as
 * for a wrong password or a key of another type. */
PAT_MUST_USE pat_status pat_consumer_run(pat_client *client, const pat_stream *stream,
                                         const pat_consumer_options *options, pat_error *err);

PAT_END_DECLS
#endif
