#include "engine/scheduler/wait_queue.h"

#include "core/number.h"

#include <stdlib.h>

enum { MAX_ACTIVE = 64 };

typedef struct pat__wait_queue {
    pat__table_entry entry;
    pat__list waiters;
    size_t successes; /* In a row. */
    int64_t paused_until_ms;
    int64_t earliest_end_ms; /* No waiter's wait runs out before this. */
    const pat__op_kind *kind;
    uint64_t variant;
    pat_str resource;
} wait_queue;

static pat__waiter *waiter_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__waiter, link);
}

static wait_queue *find(const pat__wait_queues *queues, const pat__op *op, uint64_t hash) {
    for (pat__table_entry *at = pat__table_bucket(&queues->table, hash); at; at = at->next) {
        wait_queue *const queue = PAT__CONTAINER_OF(at, wait_queue, entry);
        if (queue->kind == op->kind && queue->variant == op->queue_key.variant &&
            pat__equal(queue->resource, op->queue_key.resource))
            return queue;
    }
    return NULL;
}

static wait_queue *new_queue(pat__wait_queues *queues, const pat__op *op, uint64_t hash) {
    wait_queue *const queue = malloc(sizeof *queue + op->queue_key.resource.len + 1);
    if (!queue)
        return NULL;
    char *text = (char *)(queue + 1);
    *queue = (wait_queue){.kind = op->kind,
                          .variant = op->queue_key.variant,
                          .resource = pat__copy_and_advance(&text, op->queue_key.resource)};
    pat__list_init(&queue->waiters);
    if (pat__table_add(&queues->table, &queue->entry, hash))
        return queue;
    free(queue);
    return NULL;
}

void pat__waiter_join(pat__wait_queues *queues, pat__waiter *waiter, const pat__op *op,
                      bool create) {
    const uint64_t hash = pat__hash(op->queue_key.resource);
    waiter->queue = find(queues, op, hash);
    if (!waiter->queue && create)
        waiter->queue = new_queue(queues, op, hash);
    if (!waiter->queue)
        return;
    waiter->amount = op->queue_key.amount;
    waiter->ends_ms = op->started_ms + op->max_wait_ms;
    waiter->queue->earliest_end_ms = pat__min(waiter->queue->earliest_end_ms, waiter->ends_ms);
    pat__link *behind = &waiter->queue->waiters;
    while (behind->prev != &waiter->queue->waiters &&
           waiter_at(behind->prev)->sequence > waiter->sequence)
        behind = behind->prev;
    pat__list_init(&waiter->woken_link);
    pat__list_init(&waiter->link);
    pat__list_move(behind, &waiter->link);
}

/* The link after the last waiter that may be active. */
static pat__link *end_of_active(wait_queue *queue) {
    pat__link *at = queue->waiters.next->next;
    for (size_t active = 1; active < queue->successes && at != &queue->waiters &&
                            waiter_at(at)->amount >= waiter_at(at->prev)->amount;
         active++)
        at = at->next;
    return at;
}

bool pat__waiter_park_newcomer(pat__wait_queues *queues, pat__waiter *waiter, bool blocks) {
    wait_queue *const queue = waiter->queue;
    if (!queue || queue->waiters.next == &waiter->link)
        return false;
    waiter->is_parked = end_of_active(queue) != &queue->waiters;
    /* It must not pass those that have been woken, or block beside the first. */
    const bool wakes_at_once = !waiter->is_parked && (blocks || !pat__list_empty(&queues->woken));
    if (wakes_at_once)
        pat__list_move(&queues->woken, &waiter->woken_link);
    return waiter->is_parked || wakes_at_once;
}

bool pat__waiter_park_after_miss(pat__waiter *waiter) {
    if (!waiter->queue)
        return false;
    waiter->queue->successes = 0;
    waiter->is_parked = waiter->queue->waiters.next != &waiter->link;
    return waiter->is_parked;
}

bool pat__waiter_is_hopeless(const pat__waiter *waiter) {
    return waiter->ends_ms < waiter->queue->paused_until_ms;
}

void pat__waiter_pause_queue(pat__waiter *first, int64_t until_ms, void (*expire)(pat__waiter *)) {
    wait_queue *const queue = first->queue;
    queue->paused_until_ms = until_ms;
    if (until_ms <= queue->earliest_end_ms)
        return;
    queue->earliest_end_ms = INT64_MAX;
    for (pat__link *at = queue->waiters.next; at != &queue->waiters; at = at->next) {
        pat__waiter *const waiter = waiter_at(at);
        queue->earliest_end_ms = pat__min(queue->earliest_end_ms, waiter->ends_ms);
        if (waiter->is_parked && pat__waiter_is_hopeless(waiter))
            expire(waiter);
    }
}

void pat__waiter_leave(pat__wait_queues *queues, pat__waiter *waiter, bool succeeded) {
    wait_queue *const queue = waiter->queue;
    if (!queue)
        return;
    if (queue->waiters.next == &waiter->link)
        queue->paused_until_ms = 0;
    waiter->queue = NULL;
    waiter->is_parked = false;
    pat__list_remove(&waiter->link);
    pat__list_remove(&waiter->woken_link);
    if (pat__list_empty(&queue->waiters)) {
        pat__table_remove(&queues->table, &queue->entry);
        free(queue);
        return;
    }
    queue->successes += succeeded && queue->successes < MAX_ACTIVE;
    const pat__link *const end = end_of_active(queue);
    for (pat__link *at = queue->waiters.next; at != end; at = at->next)
        if (waiter_at(at)->is_parked) {
            waiter_at(at)->is_parked = false;
            pat__list_move(&queues->woken, &waiter_at(at)->woken_link);
        }
}

pat__waiter *pat__next_woken(pat__wait_queues *queues) {
    pat__link *const next = queues->woken.next;
    if (next == &queues->woken)
        return NULL;
    pat__list_remove(next);
    return PAT__CONTAINER_OF(next, pat__waiter, woken_link);
}
