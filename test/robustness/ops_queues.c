#include "catalogue.h"

#include <stdio.h>

HANDLE_TYPE(pat_queue)

static const pat_queue *queue, *empty;
static char receipt[256];
static bool is_overdue;

static void open_handles(size_t variant) {
    is_overdue = variant == 1;
    queue = HANDLE(pat_queue, &(pat_queue_options){.name = "mail",
                                                   .max_attempts = is_overdue ? 1 : 0,
                                                   .max_dead = is_overdue ? 2 : 0});
    empty = HANDLE(pat_queue, &(pat_queue_options){.name = "empty"});
}

/* The lease has ended and a delayed job is due. One more dead job is too many, and one more ready
 * job makes the scripts change the encoding of that set. */
static void make_overdue(void) {
    enum { MORE_READY = 21 };
    store(pat_queue_push(queue, S("work"), &(pat_push_options){.id = S("due"), .delay_ms = 60000},
                         NULL));
    for (size_t i = 0; i < MORE_READY; i++)
        store(pat_queue_push(queue, S("work"), &(pat_push_options){.id = member_at(5 + i)}, NULL));
    backdate("mail:queue{mail}:delayed", S("due"));
    backdate("mail:queue{mail}:leased", member_at(2));
}

/* Two jobs are dead, one is leased and two are ready. */
static void fill(void) {
    pat_jobs taken;
    pat_op ops[6];
    for (size_t i = 0; i < 5; i++)
        ops[i] = pat_queue_push(queue, S("work"), &(pat_push_options){.id = member_at(i)}, NULL);
    ops[5] = pat_queue_reserve(queue, 3, 0, &taken);
    store_all(ops, 6);
    for (size_t i = 0; i < 2; i++)
        ops[i] = pat_queue_reject(queue, taken.jobs[i].receipt, S("no good"), NULL);
    store_all(ops, 2);
    (void)snprintf(receipt, sizeof receipt, "%s", taken.jobs[2].receipt.ptr);
    pat_jobs_clear(&taken);
    if (is_overdue)
        make_overdue();
}

STAGE(2, open_handles, fill)

OPERATION(a_push, pat_queue_push(queue, S("work"), NULL, out))
OPERATION(a_push, pat_queue_push(queue, S("work"), &(pat_push_options){.id = S("m4")}, out))
OPERATION(a_push, pat_queue_push(queue, S("work"), &(pat_push_options){.delay_ms = 60000}, out))
OPERATION(some_jobs, pat_queue_reserve(queue, 5, 0, out))
OPERATION(some_jobs, pat_queue_reserve(empty, 1, 2, out))
OPERATION(a_flag, pat_queue_ack(queue, pat_cstr(receipt), out))
OPERATION(a_flag, pat_queue_fail(queue, pat_cstr(receipt), S("busy"), out))
OPERATION(a_flag, pat_queue_reject(queue, pat_cstr(receipt), S("no good"), out))
OPERATION(a_flag, pat_queue_extend(queue, pat_cstr(receipt), out))
OPERATION(a_flag, pat_queue_give_back(queue, pat_cstr(receipt), 1000, out))
OPERATION(a_flag, pat_queue_give_back(queue, pat_cstr(receipt), 0, out))
OPERATION(a_flag, pat_queue_cancel(queue, S("m4"), out))
OPERATION(job_counts, pat_queue_stats(queue, out))
OPERATION(some_jobs, pat_queue_list_dead(queue, 0, 10, out))
OPERATION(a_flag, pat_queue_retry(queue, S("m0"), out))
OPERATION(a_number, pat_queue_retry_dead(queue, out))
OPERATION(a_number, pat_queue_purge_dead(queue, out))
OPERATION(nothing, pat_queue_clear(queue))
