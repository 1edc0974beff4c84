#include "services/redlock/quorum.h"

#include "core/error.h"

#include <stdlib.h>

static bool includes(const pat__quorum *quorum, const pat_client *server) {
    for (size_t i = 0; i < quorum->count; i++)
        if (quorum->servers[i] == server)
            return true;
    return false;
}

/* servers has no duplicates. */
static pat__quorum *find(pat__client_state *state, pat_client *const *servers, size_t count) {
    PAT__EACH (at, &state->quorums) {
        pat__quorum *const quorum = PAT__CONTAINER_OF(at, pat__quorum, link);
        bool same = quorum->count == count;
        for (size_t i = 0; same && i < count; i++)
            same = includes(quorum, servers[i]);
        if (same)
            return quorum;
    }
    return NULL;
}

static pat__quorum *open_quorum(pat_client *const *servers, size_t count, pat_error *err) {
    pat__quorum *const quorum = calloc(1, sizeof *quorum);
    if (!quorum) {
        pat__out_of_memory(err);
        return NULL;
    }
    if (!pat__shared_loop_open(&quorum->loop, servers, count, err)) {
        free(quorum);
        return NULL;
    }
    quorum->count = count;
    for (size_t i = 0; i < count; i++)
        quorum->servers[i] = servers[i];
    pat__redlock_queues_init(&quorum->waiters);
    return quorum;
}

static void close_quorum(pat__quorum *quorum) {
    pat__shared_loop_close(&quorum->loop);
    pat__redlock_queues_destroy(&quorum->waiters);
    if (!quorum->state)
        pat__monitor_destroy(&quorum->monitor);
    free(quorum);
}

/* It reports no events: each new connection would call on_event, which may make another. */
pat__quorum *pat__quorum_new_unshared(pat_client *const *servers, size_t count, pat_error *err) {
    pat__quorum *const quorum = open_quorum(servers, count, err);
    if (!quorum)
        return NULL;
    pat__monitor_init(&quorum->monitor, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        quorum->loop.loop.engines[i]->reactor.monitor = &quorum->monitor;
    return quorum;
}

static pat__quorum *add(pat__client_state *state, pat_client *const *servers, size_t count,
                        pat_error *err) {
    pat__quorum *const quorum = open_quorum(servers, count, err);
    if (!quorum)
        return NULL;
    quorum->state = state;
    pat__list_init(&quorum->link);
    pat__list_move(&state->quorums, &quorum->link);
    return quorum;
}

pat__quorum *pat__quorum_get(pat_client *const *servers, size_t count, pat_error *err) {
    pat_client *lowest = servers[0];
    for (size_t i = 1; i < count; i++)
        if ((uintptr_t)servers[i] < (uintptr_t)lowest)
            lowest = servers[i];
    pat__client_state *const state = pat__client_state_get(lowest, err);
    if (!state)
        return NULL;
    pthread_mutex_lock(&state->mutex);
    pat__quorum *quorum = find(state, servers, count);
    if (!quorum)
        quorum = add(state, servers, count, err);
    if (quorum)
        quorum->references++;
    pthread_mutex_unlock(&state->mutex);
    if (!quorum) /* Otherwise pat__quorum_release() does it. */
        pat__client_state_release(state);
    return quorum;
}

void pat__quorum_release(pat__quorum *quorum) {
    pat__client_state *const state = quorum->state;
    if (!state) {
        close_quorum(quorum);
        return;
    }
    pthread_mutex_lock(&state->mutex);
    const bool last = --quorum->references == 0;
    if (last)
        pat__list_remove(&quorum->link);
    pthread_mutex_unlock(&state->mutex);
    if (last)
        close_quorum(quorum);
    pat__client_state_release(state);
}
