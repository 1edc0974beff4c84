/* A consumer's state. Each entry that it holds moves through four lists: ready, running, finished
 * and reporting. fetch.c fills the first, consumer.c runs the handler, and report.c sends the
 * outcomes to the server. */
#ifndef PAT__CONSUMER_STATE_H
#define PAT__CONSUMER_STATE_H

#include "core/clock.h"
#include "core/number.h"
#include "patterns/consumer.h"
#include "patterns/stream/internal.h"
#include "services/service.h"

typedef enum { PAT__ACK, PAT__RETRY, PAT__GIVE_BACK, PAT__DEAD_LETTER } pat__entry_action;

typedef struct {
    pat__link link;
    struct pat__entry_batch *batch;
    const pat_stream_entry *entry;
    int64_t started_us; /* When the handler got it. */
    pat__entry_action action;
    const char *reason; /* For PAT__DEAD_LETTER. */
    size_t op_index;    /* Of the operation that reports it, in report_errors. */
} pat__held_entry;

/* The entries of one read, freed with the last of them. */
typedef struct pat__entry_batch {
    pat_stream_entries entries;
    size_t references;
    pat__held_entry held[];
} pat__entry_batch;

/* A kind of request, of which one runs at a time. */
typedef struct {
    pat_ticket ticket; /* 0 if none is in flight. */
    int64_t due_ms;    /* The earliest start of the next one. */
    int64_t started_us;
    unsigned failures;
    bool blocks_handlers; /* No handler starts until this request is done. */
} pat__consumer_request;

/* What pace.c needs to choose the size of a read. */
typedef struct {
    bool is_fixed;               /* The options give it. */
    int64_t read_size;           /* Of the latest read. */
    int64_t handled, handled_us; /* Entries finished since then, and how long they took. */
    int64_t round_trip_us;       /* The shortest so far, or 0. */
} pat__pace;

struct pat_consumer {
    pat__service service;
    pat_consumer_options options; /* With the defaults filled in. */
    const pat_stream *stream, *dead;
    pat_str group, name;

    pat__list ready, running, finished, reporting;
    size_t held_count, running_count;

    pat__consumer_request read, claim, report, renew; /* claim also creates the group. */
    pat__pace pace;
    pat_stream_entries new_entries, claimed;
    pat_stream_id cursor;   /* Of the scan of pending entries. */
    bool recovering;        /* It is claiming its own pending entries, before any others. */
    bool recovery_due;      /* A read's reply may have been lost, so it must recover again. */
    bool backlogged;        /* The last read returned a full batch. */
    bool started;           /* A claim has succeeded. */
    bool group_tried;       /* It has tried to create the group since the last successful claim. */
    bool created;           /* That attempt made a new group. */
    pat_error server_error; /* Of a fetch. Unless it is PAT_OK, the group may be missing. */
    pat_error *report_errors; /* One for each operation of the report in flight. */
};

static inline pat__held_entry *pat__held_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__held_entry, link);
}

static inline bool pat__consumer_has_unfinished(const pat_consumer *self) {
    return !pat__list_empty(&self->ready) || !pat__list_empty(&self->running);
}

static inline void pat__consumer_postpone_renewal(pat_consumer *self) {
    self->renew.due_ms = pat__monotonic_ms() + pat__max(self->options.claim_after_ms / 3, 1);
}

/* held.c */

/* Moves entries into the ready list: at its front if they are redelivered, since they are older.
 * Returns false if memory is out. entries is empty afterwards in either case. */
bool pat__consumer_hold(pat_consumer *self, pat_stream_entries *entries, bool redelivered);

/* Frees an entry. The server may still have it as pending. */
void pat__consumer_release(pat_consumer *self, pat__held_entry *held);

/* pace.c */

/* given is the options without their defaults. */
void pat__pace_init(pat__pace *pace, const pat_consumer_options *given);
void pat__pace_note_round_trip(pat__pace *pace, int64_t took_us);

/* Returns the size of the read that is about to start. */
size_t pat__pace_next_read(pat__pace *pace, const pat_consumer_options *options);

/* request.c */

/* Whether the request may start now. If it is waiting for due_ms, the consumer is woken then. */
bool pat__consumer_request_due(pat_consumer *self, const pat__consumer_request *request);

/* done gets the consumer as its argument. If memory is out, it is called before this returns. */
void pat__consumer_request_start(pat_consumer *self, pat__consumer_request *request, pat_op *ops,
                                 size_t count, pat_error *errs, pat_done_fn *done);

/* For done to call. Returns whether the request succeeded; a failure delays the next one. */
bool pat__consumer_request_done(pat_consumer *self, pat__consumer_request *request,
                                const pat_error *outcome);

/* fetch.c and report.c. Each starts its request if one is needed and due. */

void pat__consumer_fetch(pat_consumer *self);
void pat__consumer_report(pat_consumer *self);
void pat__consumer_renew(pat_consumer *self);

#endif
