/* Operations of one engine that wait for the same resource form a queue, in order of arrival. Only
 * those at its front are active and ask the server. The others are parked, and cost nothing.
 *
 * Normally one is active. Each success in a row makes one more active, so that a burst of jobs or
 * items is taken up in few round trips. After a miss, only the first is active again. */
#ifndef PAT__WAIT_QUEUE_H
#define PAT__WAIT_QUEUE_H

#include "core/op.h"
#include "core/table.h"

/* Zeroed, it is in no queue. */
typedef struct {
    struct pat__wait_queue *queue;
    uint64_t sequence; /* Its order of arrival. */
    int64_t amount;    /* See pat__wait_queue_key. */
    int64_t ends_ms;   /* When its wait runs out. */
    bool is_parked;
    pat__link link;
    pat__link woken_link;
} pat__waiter;

typedef struct {
    pat__table table;
    pat__list woken; /* Waiters that were parked and whose turn has come. */
} pat__wait_queues;

/* Puts the waiter into the queue for op->queue_key. If there is none, it makes one only with
 * create. The waiter stays out if memory is out. */
void pat__waiter_join(pat__wait_queues *queues, pat__waiter *waiter, const pat__op *op,
                      bool create);

/* Parks a waiter that has just joined, unless it is near enough to the front. Returns whether it
 * did. It may put the waiter on the woken list at once. blocks: its first command would block. */
bool pat__waiter_park_newcomer(pat__wait_queues *queues, pat__waiter *waiter, bool blocks);

/* The waiter has found the resource taken. Parks it, unless it is first. Returns whether it did. */
bool pat__waiter_park_after_miss(pat__waiter *waiter);

/* The first waiter will not ask before until_ms. Calls expire for each parked one whose wait runs
 * out sooner. */
void pat__waiter_pause_queue(pat__waiter *first, int64_t until_ms, void (*expire)(pat__waiter *));

/* Whether its wait runs out before the first waiter asks again. */
bool pat__waiter_is_hopeless(const pat__waiter *waiter);

/* Takes the waiter out of its queue, if it is in one, and wakes those whose turn it is then. */
void pat__waiter_leave(pat__wait_queues *queues, pat__waiter *waiter, bool succeeded);

/* Takes the next waiter off the woken list. NULL if there is none. */
pat__waiter *pat__next_woken(pat__wait_queues *queues);

#endif
