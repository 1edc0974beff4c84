/* The scheduler runs requests. A request is one call of pat_start_all(): it has a ticket, a
 * callback, and a task for each of its operations. */
#ifndef PAT__SCHEDULER_H
#define PAT__SCHEDULER_H

#include "engine/scheduler/task.h"
#include "patterns/async.h"

typedef struct {
    pat__tasks tasks;
    struct pat__ticket_slot *slots;
    uint32_t slot_count, free_slot;
    size_t requests; /* Those whose callback has yet to run. */
    size_t backlog;  /* Operations that have yet to end. */
    pat__list completed;
    struct pat__request *spare; /* Saves the next request an allocation. */
} pat__scheduler;

/* scheduler must be zeroed. */
void pat__scheduler_init(pat__scheduler *scheduler, pat__router *router, pat__channels *channels);

/* It must have no requests. */
void pat__scheduler_destroy(pat__scheduler *scheduler);

/* As pat_start_all() and pat_cancel(). */
pat_ticket pat__scheduler_start(pat__scheduler *scheduler, pat_op *ops, size_t count,
                                pat_error *errs, pat_done_fn *done, void *arg);
void pat__scheduler_cancel(pat__scheduler *scheduler, pat_ticket ticket);

/* Cancels every request, because the client is closing. */
void pat__scheduler_close(pat__scheduler *scheduler);

/* While it is set, operations end where they would wait. */
void pat__scheduler_set_interrupted(pat__scheduler *scheduler, bool interrupted);

/* Its stage of a turn: runs the callbacks of completed requests, and resumes woken waiters. */
void pat__scheduler_run(pat__scheduler *scheduler);

/* Whether that would do anything. */
static inline bool pat__scheduler_is_due(const pat__scheduler *scheduler) {
    return !pat__list_empty(&scheduler->completed) ||
           !pat__list_empty(&scheduler->tasks.wait_queues.woken);
}

#endif
