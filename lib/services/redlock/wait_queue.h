/* The threads of this process that wait for Redlocks, in one queue for each lock.
 *
 * Only the first of a queue polls the servers. So the load does not grow with the number of
 * waiters, and they get the lock in order of arrival. */
#ifndef PAT__REDLOCK_WAIT_QUEUE_H
#define PAT__REDLOCK_WAIT_QUEUE_H

#include "core/list.h"
#include "patterns/core.h"

#include <pthread.h>
#include <uv.h>

enum {
    PAT__REDLOCK_POLL_MS = 50, /* The longest time between two attempts of a first waiter. */
    PAT__WAIT_BUCKETS = 64
};

typedef struct {
    pthread_mutex_t mutex;
    pat__list buckets[PAT__WAIT_BUCKETS]; /* The first waiters, by the hash of their resource. */
} pat__redlock_queues;

/* Private to wait_queue.c. */
typedef struct {
    pat__link link; /* In a bucket if it is first, else in the followers of the first. */
    pat__list followers;
    pat_str name, resource;
    bool first;
    int64_t next_attempt_ms;
    /* Since when the lock has passed directly between this queue's waiters, or 0. */
    int64_t local_since_ms;
    uv_cond_t changed;
} pat__redlock_waiter;

void pat__redlock_queues_init(pat__redlock_queues *queues);
void pat__redlock_queues_destroy(pat__redlock_queues *queues);

/* Appends waiter to the queue of a lock, and sets *first if there was none. name and resource must
 * stay valid until it leaves. Returns false if memory is out. */
bool pat__redlock_queue_join(pat__redlock_queues *queues, pat__redlock_waiter *waiter, pat_str name,
                             pat_str resource, bool *first);

/* Blocks until waiter should try for the lock: at deadline_ms, or, once it is first, when the lock
 * may be free or at retry_at_ms. Both times are on the monotonic clock. */
void pat__redlock_queue_sleep(pat__redlock_queues *queues, pat__redlock_waiter *waiter,
                              int64_t retry_at_ms, int64_t deadline_ms);

/* Makes the next waiter first. Unless this one got the lock, the next tries for it at once. */
void pat__redlock_queue_leave(pat__redlock_queues *queues, pat__redlock_waiter *waiter,
                              bool got_lock);

/* Tells a lock's first waiter, if there is one, that this process has released the lock. */
void pat__redlock_queue_released(pat__redlock_queues *queues, pat_str name, pat_str resource);

#endif
