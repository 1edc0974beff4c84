/* A consumer's state. Each entry that it holds moves through four lists: ready, running, finished
 * and settling. fetch.c fills the first, consumer.c runs the handler, and settle.c tells the
 * server.
 */
#ifndef PAT__CONSUMER_STATE_H
#define PAT__CONSUMER_STATE_H

#include "patterns/consumer.h"
#include "patterns/stream/internal.h"
#include "services/lifecycle.h"

typedef enum { PAT__ACK, PAT__RETRY, PAT__GIVE_BACK, PAT__BURY } pat__fate;

typedef struct {
    pat__link link;
    struct pat__haul *haul;
    const pat_stream_entry *entry;
    pat__fate fate;
    const char *reason; /* For a burial. */
    size_t report;      /* Which operation settles it. */
} pat__held;

/* The entries of one read, freed with the last of them. */
typedef struct pat__haul {
    pat_stream_entries entries;
    size_t references;
    pat__held held[];
} pat__haul;

/* A kind of request, of which one runs at a time. */
typedef struct {
    pat_ticket ticket; /* 0: none runs. */
    int64_t due_ms;    /* The next may not start before. */
    unsigned failures;
    bool awaited; /* No handler starts until the one that runs is done. */
} pat__chore;

struct pat_consumer {
    pat__lifecycle life;
    pat_consumer_options options; /* With the defaults filled in. */
    const pat_stream *stream, *dead;
    pat_str group, name;

    pat__list ready, running, finished, settling;
    size_t held_count, running_count;

    pat__chore read, claim, settle, renew;
    pat_stream_entries new_entries, claimed;
    pat_stream_id cursor; /* Of a walk through the pending entries. */
    bool recovering;      /* Its own pending entries come before any other. */
    bool recovery_due;    /* A read was in doubt. */
    bool behind;          /* The last read was full, so the next need not wait. */
    bool has_worked, group_tried, created;
    pat_error refusal; /* Unless it is PAT_OK, it may mean that the group is missing. */
    pat_error *reports;
};

static inline pat__held *pat__held_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__held, link);
}

static inline bool pat__consumer_has_work(const pat_consumer *self) {
    return !pat__list_empty(&self->ready) || !pat__list_empty(&self->running);
}

/* Whether the next may start now. If it is only too early, the consumer wakes in time. */
bool pat__chore_due(pat_consumer *self, const pat__chore *chore);

void pat__chore_start(pat_consumer *self, pat__chore *chore, pat_op *ops, size_t count,
                      pat_error *errs, pat_done_fn *done);

/* Returns whether it succeeded. After a failure the next one waits. */
bool pat__chore_done(pat_consumer *self, pat__chore *chore, const pat_error *outcome);

void pat__consumer_fetch(pat_consumer *self);
void pat__consumer_settle(pat_consumer *self);
void pat__consumer_renew(pat_consumer *self);
void pat__consumer_postpone_renewal(pat_consumer *self);

/* Forgets an entry, which the server may still have as pending. */
void pat__consumer_let_go(pat_consumer *self, pat__held *held);

#endif
