/* Renews one lease on an engine, and reports once if it is lost. Keepers and workers use it. */
#ifndef PAT__RENEWER_H
#define PAT__RENEWER_H

#include "engine/runners/engine.h"

typedef struct pat__renewer pat__renewer;

typedef struct {
    /* Builds an operation that extends the lease, and points *held at its result. */
    pat_op (*extend)(pat__renewer *renewer, bool **held);
    /* The lease is lost and the renewer has stopped. why is valid until this returns. */
    void (*lost)(pat__renewer *renewer, const pat_error *why);
    /* Follows pat__renewer_finish(). The renewer may now be freed. */
    void (*finished)(pat__renewer *renewer);
} pat__renewer_events;

struct pat__renewer {
    const pat__renewer_events *events;
    pat__engine *engine; /* NULL once it has stopped. */
    int64_t lease_ms;
    int64_t sent_ms;                    /* When the latest renewal was started. */
    atomic_int_least64_t safe_until_ms; /* 0 once it has stopped or is lost. */
    pat__timer renewal, loss;           /* The next renewal, and the report of a loss. */
    pat_ticket ticket;                  /* Of the renewal in flight, or 0. */
    bool *held;                         /* Its result. */
    bool finishing;                     /* pat__renewer_finish() has been called. */
    pat_error why; /* For lost: the last failure, if the message is not empty. */
};

/* renewer must be zeroed. valid_until_ms is on the monotonic clock. Afterwards,
 * pat__renewer_holds() may be called. */
void pat__renewer_init(pat__renewer *renewer, int64_t lease_ms, int64_t valid_until_ms);

/* This and the functions below are for the engine's thread. */
void pat__renewer_start(pat__renewer *renewer, const pat__renewer_events *events,
                        pat__engine *engine);

/* Gives the lease up. lost is called later, from the loop. */
void pat__renewer_lose(pat__renewer *renewer, pat_status status, const char *why);

/* Stops renewing, without a callback. */
void pat__renewer_stop(pat__renewer *renewer);

/* Stops it, and calls finished: now, or when a renewal that is in flight has completed. */
void pat__renewer_finish(pat__renewer *renewer);

/* Safe on any thread. Once false, it stays false. */
bool pat__renewer_holds(pat__renewer *renewer);

#endif
