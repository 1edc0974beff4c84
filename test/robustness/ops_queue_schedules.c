/* Schedules and the pause. */
#include "catalogue.h"

#include "patterns/queue/internal.h"

HANDLE_TYPE(pat_queue)

/* They share one queue's keys, and each variant has one of them. */
static const pat_queue *running, *paused;

static void open_handles(size_t variant) {
    const pat_queue *const queue = HANDLE(pat_queue, &(pat_queue_options){.name = "mail"});
    running = variant == 0 ? queue : NULL;
    paused = variant == 1 ? queue : NULL;
}

/* One schedule is new. The other has a tick that is due. */
static void fill(void) {
    const pat_queue *const queue = running ? running : paused;
    store(pat_queue_schedule(queue, S("new"), "0 0 29 2 *", S("work"), NULL));
    store(pat_queue_schedule(queue, S("due"), "@yearly", S("work"), NULL));
    store(backdate_schedule("mail", "due"));
    if (paused)
        store(pat_queue_pause(paused));
}

STAGE(2, open_handles, fill)

OPERATION(nothing, pat_queue_schedule(running, S("other"), "*/5 * * * *", S("work"), NULL))
OPERATION(nothing, pat_queue_schedule(running, S("due"), "@yearly", S("newer"), NULL))
OPERATION(a_flag, pat_queue_unschedule(running, S("due"), out))
OPERATION(some_schedules, pat_queue_list_schedules(running, 0, 10, out))
HOUSEKEEPING_OPERATION(some_jobs, pat_queue_reserve(running, 5, 0, out))
OPERATION(a_delay, pat__queue_tick(running, out)) /* What that reserve may do before it fails. */
OPERATION(nothing, pat_queue_pause(running))
OPERATION(nothing, pat_queue_resume(paused))
OPERATION(job_counts, pat_queue_stats(paused, out))
