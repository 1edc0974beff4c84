/* A set of independent servers, with one connection to each and the queues of waiting threads. All
 * Redlocks over the same clients share one quorum, within one process. */
#ifndef PAT__QUORUM_H
#define PAT__QUORUM_H

#include "services/client_state.h"
#include "services/redlock/shared_loop.h"
#include "services/redlock/wait_queue.h"

typedef struct {
    size_t count;
    pat_client *servers[PAT_MAX_REDLOCK_SERVERS];
    pat__shared_loop loop;
    pat__redlock_queues waiters;

    /* Private. The quorum is listed in the state of one client: the one at the lowest address in
     * memory, so that their order does not matter. */
    pat__client_state *state;
    pat__link link;
    size_t references;    /* Guarded by state->mutex. */
    pat__monitor monitor; /* Used only by an unshared quorum, whose state is NULL. */
} pat__quorum;

/* Returns a reference to the quorum of these clients, in whatever order they are given, or NULL. */
pat__quorum *pat__quorum_get(pat_client *const *servers, size_t count, pat_error *err);

/* Returns a reference to a quorum that no other caller gets, or NULL. */
pat__quorum *pat__quorum_new_unshared(pat_client *const *servers, size_t count, pat_error *err);

/* Dropping the last reference closes the connections. */
void pat__quorum_release(pat__quorum *quorum);

/* Whether it belongs to the parent of this process, and so must be neither used nor released. */
static inline bool pat__quorum_inherited(const pat__quorum *quorum) {
    return pat__client_state_inherited(quorum->state);
}

#endif
