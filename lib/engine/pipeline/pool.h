/* A server's dedicated connections, of which there are at most config->max_dedicated. Blocking
 * commands leave a quarter of them to durable writes. */
#ifndef PAT__POOL_H
#define PAT__POOL_H

#include "engine/pipeline/dedicated.h"

typedef struct {
    pat__endpoint *endpoint;
    pat__list connections;
    pat__list blocking, durable; /* Commands that wait for a connection, in order of arrival. */
    pat__list slices; /* Parts of waits (core/slices.h), which poll if they get no connection. */
} pat__pool;

void pat__pool_init(pat__pool *pool, pat__endpoint *endpoint);

/* No command may be waiting or in flight. */
void pat__pool_close(pat__pool *pool);

/* Takes a deferred command. The next flush gives it a connection, if there is one. */
void pat__pool_add(pat__pool *pool, pat__command *command);

/* Hands out connections, moves each along, and frees those that are of no more use. */
void pat__pool_flush(pat__pool *pool);

/* Gives the present connections no more work. If the server was replaced, what they have is
 * withdrawn or, unless it is answered soon, fails. */
void pat__pool_retire(pat__pool *pool, bool server_replaced);

static inline bool pat__pool_has_waiting(const pat__pool *pool) {
    return !pat__list_empty(&pool->blocking) || !pat__list_empty(&pool->durable) ||
           !pat__list_empty(&pool->slices);
}

static inline bool pat__pool_is_empty(const pat__pool *pool) {
    return pat__list_empty(&pool->connections) && !pat__pool_has_waiting(pool);
}

#endif
