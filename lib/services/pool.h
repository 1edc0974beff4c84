/* Threads that take items from a list. */
#ifndef PAT__POOL_H
#define PAT__POOL_H

#include "core/list.h"
#include "patterns/core.h"

typedef struct pat__pool pat__pool;

/* Starts one thread, and more as they are needed, up to most. */
pat__pool *pat__pool_new(size_t most, void (*run)(pat__link *item), pat_error *err);

/* One thread adds all the items. */
void pat__pool_add(pat__pool *pool, pat__link *item);

/* Waits for the items and the threads. NULL is ignored. */
void pat__pool_free(pat__pool *pool);

#endif
