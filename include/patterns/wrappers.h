/* wrappers - change how one operation is run.
 *
 * Each consumes an operation and returns it changed, so they nest in either order. */
#ifndef PATTERNS_WRAPPERS_H
#define PATTERNS_WRAPPERS_H

#include "core.h"

PAT_BEGIN_DECLS

/* Gives op its own timeout in place of the client's. PAT_OFF means no timeout; 0 keeps the
 * client's. */
PAT_MUST_USE pat_op pat_with_timeout(pat_op op, int64_t timeout_ms);

/* Where a write must have arrived before it counts as done. Ask for at least one of the two. */
typedef struct {
    int replicas;    /* This many replicas have received it (WAIT). */
    bool fsync;      /* The primary, and those replicas, have it in their append-only file on disk
                        (WAITAOF, which needs Redis 7.2 or Valkey). */
    int64_t wait_ms; /* How long to wait for that, on top of the timeout. Default 1500. */
    uint64_t reserved[8];
} pat_durability;

/* Makes op succeed only once its writes are as durable as asked. If they are not in time, it is
 * PAT_EINDOUBT: the primary has the write, and a failover or a crash may lose it. A server that
 * does not support what is asked gives PAT_ESERVER before anything is written. The writes use a
 * connection of their own, so other operations are not held up, and later ones may overtake them.
 * An operation that only reads is not affected. */
PAT_MUST_USE pat_op pat_durable(pat_op op, const pat_durability *durability);

PAT_END_DECLS
#endif
