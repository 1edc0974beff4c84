/* A consumer's state. Each entry that it holds moves through four lists: ready, running, finished
 * and settling. fetch.c fills the first, consumer.c runs the handler, and settle.c tells the
 * server.
 */
#ifndef PAT__CONSUMER_STATE_H
#define PAT__CONSUMER_STATE_H

#include "patterns/consumer.h"
#include "patterns/stream/internal.h"
#include "services/service.h"

typedef enum { PAT__ACK, PAT__RETRY, PAT__GIVE_BACK, PAT__DEAD_LETTER } pat__entry_action;

typedef struct {
    pat__link link;
    struct pat__entry_batch *batch;
    const pat_stream_entry *entry;
    pat__entry_action action;
    const char *reason; /* For a burial. */
    size_t op_index;    /* Which operation settles it. */
} pat__held_entry;

/* The entries of one read, freed with the last of them. */
typedef struct pat__entry_batch {
    pat_stream_entries entries;
    size_t references;
    pat__held_entry held[];
} pat__entry_batch;

/* A kind of request, of which one runs at a time. */
typedef struct {
    pat_ticket ticket; /* 0: none runs. */
    int64_t due_ms;    /* The next may not start before. */
    unsigned failures;
    bool blocks_handlers; /* No handler starts until the one that runs is done. */
} pat__consumer_request;

struct pat_consumer {
    pat__service service;
    pat_consumer_options options; /* With the defaults filled in. */
    const pat_stream *stream, *dead;
    pat_str group, name;

    pat__list ready, running, finished, reporting;
    size_t held_count, running_count;

    pat__consumer_request read, claim, report, renew;
    pat_stream_entries new_entries, claimed;
    pat_stream_id cursor; /* Of a walk through the pending entries. */
    bool recovering;      /* Its own pending entries come before any other. */
    bool recovery_due;    /* A read was in doubt. */
    bool backlogged;      /* The last read was full, so the next need not wait. */
    bool started, group_tried, created;
    pat_error server_error; /* Unless it is PAT_OK, it may mean that the group is missing. */
    pat_error *report_errors;
};

static inline pat__held_entry *pat__held_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__held_entry, link);
}

static inline bool pat__consumer_has_unfinished(const pat_consumer *self) {
    return !pat__list_empty(&self->ready) || !pat__list_empty(&self->running);
}

/* Whether the next may start now. If it is only too early, the consumer wakes in time. */
bool pat__consumer_request_due(pat_consumer *self, const pat__consumer_request *request);

void pat__consumer_request_start(pat_consumer *self, pat__consumer_request *request, pat_op *ops,
                                 size_t count, pat_error *errs, pat_done_fn *done);

/* Returns whether it succeeded. After a failure the next one waits. */
bool pat__consumer_request_done(pat_consumer *self, pat__consumer_request *request,
                                const pat_error *outcome);

void pat__consumer_fetch(pat_consumer *self);
void pat__consumer_report(pat_consumer *self);
void pat__consumer_renew(pat_consumer *self);
void pat__consumer_postpone_renewal(pat_consumer *self);

/* Forgets an entry, which the server may still have as pending. */
void pat__consumer_release(pat_consumer *self, pat__held_entry *held);

#endif
