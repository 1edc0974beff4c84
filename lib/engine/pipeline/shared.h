/* A server's shared connection, on which all commands that neither block nor wait for durability
 * are pipelined. */
#ifndef PAT__SHARED_H
#define PAT__SHARED_H

#include "engine/pipeline/pipeline.h"

typedef struct {
    pat__pipeline pipeline;
    pat__link link;
    pat__list deferred;
    int64_t role_checked_ms;
    bool awaits_role, awaits_slots; /* Nothing is sent until that check is answered. */
} pat__shared;

static inline pat__shared *pat__shared_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__shared, link);
}

/* Returns NULL if memory is out. */
pat__shared *pat__shared_open(pat__endpoint *endpoint);

/* Closes it and frees it. It must have no deferred commands. */
void pat__shared_free(pat__shared *shared);

/* Notices whether the server closed the connection while nobody was watching. Call it before
 * writing: otherwise the first write after a restart would be in doubt. */
void pat__shared_poll_if_idle(pat__shared *shared);

/* Sends from queue, once the connection is ready. Outside a cluster it also makes sure, twice a
 * second, that the server is still a primary: a replica serves reads and accepts PUBLISH without
 * complaint. */
void pat__shared_write(pat__shared *shared, pat__list *queue);

/* The next deferred command, once all that was sent before it is answered. That keeps their order.
 * NULL if there is none. */
pat__command *pat__shared_next_deferred(const pat__shared *shared);

#endif
