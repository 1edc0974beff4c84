#include "services/redlock/wait_queue.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/text.h"

/* Other processes poll, so they would never get a lock that always passes straight to the next
 * waiter in this one. After MAX_LOCAL_MS of that, the lock is left free for YIELD_MS. */
enum { MAX_LOCAL_MS = 500, YIELD_MS = PAT__REDLOCK_POLL_MS + 10 };

void pat__redlock_queues_init(pat__redlock_queues *queues) {
    *queues = (pat__redlock_queues){.mutex = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < PAT__WAIT_BUCKETS; i++)
        pat__list_init(&queues->buckets[i]);
}

void pat__redlock_queues_destroy(pat__redlock_queues *queues) {
    pthread_mutex_destroy(&queues->mutex);
}

static pat__redlock_waiter *waiter_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__redlock_waiter, link);
}

static pat__list *bucket_of(pat__redlock_queues *queues, pat_str resource) {
    return &queues->buckets[pat__hash(resource) % PAT__WAIT_BUCKETS];
}

static pat__redlock_waiter *first_waiter(pat__redlock_queues *queues, pat_str name,
                                         pat_str resource) {
    pat__list *const bucket = bucket_of(queues, resource);
    PAT__EACH (at, bucket)
        if (pat__equal(waiter_at(at)->resource, resource) && pat__equal(waiter_at(at)->name, name))
            return waiter_at(at);
    return NULL;
}

static void wake_in(pat__redlock_waiter *waiter, int64_t delay_ms) {
    waiter->next_attempt_ms = pat__monotonic_ms() + delay_ms;
    uv_cond_signal(&waiter->changed);
}

bool pat__redlock_queue_join(pat__redlock_queues *queues, pat__redlock_waiter *waiter, pat_str name,
                             pat_str resource, bool *first) {
    *waiter =
        (pat__redlock_waiter){.name = name, .resource = resource, .next_attempt_ms = INT64_MAX};
    if (uv_cond_init(&waiter->changed) != 0)
        return false;
    pat__list_init(&waiter->link);
    pat__list_init(&waiter->followers);
    pthread_mutex_lock(&queues->mutex);
    pat__redlock_waiter *const ahead = first_waiter(queues, name, resource);
    *first = waiter->first = !ahead;
    pat__list_move(ahead ? &ahead->followers : bucket_of(queues, resource), &waiter->link);
    pthread_mutex_unlock(&queues->mutex);
    return true;
}

void pat__redlock_queue_sleep(pat__redlock_queues *queues, pat__redlock_waiter *waiter,
                              int64_t retry_at_ms, int64_t deadline_ms) {
    enum { LONGEST_SLEEP_MS = 3600000, NS_PER_MS = 1000000 };
    pthread_mutex_lock(&queues->mutex);
    if (waiter->first)
        waiter->next_attempt_ms = pat__min(waiter->next_attempt_ms, retry_at_ms);
    for (;;) {
        const int64_t left_ms =
            pat__min(waiter->next_attempt_ms, deadline_ms) - pat__monotonic_ms();
        if (left_ms <= 0)
            break;
        (void)uv_cond_timedwait(&waiter->changed, &queues->mutex,
                                (uint64_t)pat__min(left_ms, LONGEST_SLEEP_MS) * NS_PER_MS);
    }
    /* A release during the attempt lowers this again, and so ends the next sleep. */
    waiter->next_attempt_ms = INT64_MAX;
    pthread_mutex_unlock(&queues->mutex);
}

void pat__redlock_queue_leave(pat__redlock_queues *queues, pat__redlock_waiter *waiter,
                              bool got_lock) {
    pthread_mutex_lock(&queues->mutex);
    pat__list_remove(&waiter->link);
    if (!pat__list_empty(&waiter->followers)) {
        pat__redlock_waiter *const next = waiter_at(waiter->followers.next);
        pat__list_move(bucket_of(queues, next->resource), &next->link);
        pat__list_move_all(&next->followers, &waiter->followers);
        next->first = true;
        if (got_lock)
            next->local_since_ms =
                waiter->local_since_ms != 0 ? waiter->local_since_ms : pat__monotonic_ms();
        wake_in(next, got_lock ? PAT__REDLOCK_POLL_MS : 0);
    }
    pthread_mutex_unlock(&queues->mutex);
    uv_cond_destroy(&waiter->changed);
}

void pat__redlock_queue_released(pat__redlock_queues *queues, pat_str name, pat_str resource) {
    pthread_mutex_lock(&queues->mutex);
    pat__redlock_waiter *const first = first_waiter(queues, name, resource);
    if (first) {
        const bool yields = first->local_since_ms != 0 &&
                            pat__monotonic_ms() - first->local_since_ms >= MAX_LOCAL_MS;
        if (yields)
            first->local_since_ms = 0;
        wake_in(first, yields ? YIELD_MS : 0);
    }
    pthread_mutex_unlock(&queues->mutex);
}
