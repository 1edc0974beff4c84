/* Threads that take items from a list. */
#ifndef PAT__THREAD_POOL_H
#define PAT__THREAD_POOL_H

#include "core/list.h"
#include "patterns/core.h"

typedef struct pat__thread_pool pat__thread_pool;

/* Starts one thread, and more as they are needed, up to max_threads. */
pat__thread_pool *pat__thread_pool_new(size_t max_threads, void (*run)(pat__link *item),
                                       pat_error *err);

/* Queues item for run(). Always call it from the same thread. */
void pat__thread_pool_add(pat__thread_pool *pool, pat__link *item);

/* Waits until every item has run, and joins the threads. NULL is ignored. */
void pat__thread_pool_free(pat__thread_pool *pool);

#endif
