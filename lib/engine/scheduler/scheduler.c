#include "engine/scheduler/scheduler.h"

#include "core/clock.h"

#include <stdlib.h>

/* After this many callbacks, the operations that they started are sent. Otherwise the server would
 * idle while a busy client runs all its callbacks, and then the client would idle for the
 * server. */
enum { CALLBACKS_PER_TURN = 128 };

/* They are also sent once callbacks have started half as many requests as were in flight, if that
 * is at least this many. Smaller halves would lose too much fusion. */
enum { SMALLEST_HALF = 32 };

/* A cluster fuses only within a slot, so it needs more calls at once for the same saving. */
enum { CLUSTER_CALLBACKS_PER_TURN = 512 };

/* A finished request with room for at most this many tasks is kept for reuse. */
enum { LARGEST_SPARE = 16 };

typedef struct pat__request {
    pat__link link;
    pat__scheduler *scheduler;
    pat_ticket ticket;
    pat_done_fn *done;
    void *arg;
    pat_error *errs;
    pat__status_summary summary;
    char *message; /* Of the failure that decides the request's status. */
    size_t capacity, count, running;
    pat__task tasks[];
} pat__request;

/* A ticket is a slot's generation and its number, from 1, so a stale one matches nothing. */
struct pat__ticket_slot {
    pat__request *request;
    uint32_t generation, next_free;
};

static bool add_slots(pat__scheduler *scheduler) {
    const uint32_t count = scheduler->slot_count ? scheduler->slot_count * 2 : 16;
    struct pat__ticket_slot *const slots =
        count ? realloc(scheduler->slots, count * sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (uint32_t number = count; number > scheduler->slot_count; number--) {
        slots[number - 1] = (struct pat__ticket_slot){.next_free = scheduler->free_slot};
        scheduler->free_slot = number;
    }
    scheduler->slots = slots;
    scheduler->slot_count = count;
    return true;
}

static pat__request *new_request(pat__scheduler *scheduler, size_t count) {
    if (count > SIZE_MAX / 2 / sizeof(pat__task) ||
        (scheduler->free_slot == 0 && !add_slots(scheduler)))
        return NULL;
    const bool reuses = scheduler->spare && scheduler->spare->capacity >= count;
    const size_t capacity = reuses ? scheduler->spare->capacity : count;
    pat__request *const request =
        reuses ? scheduler->spare : malloc(sizeof *request + count * sizeof(pat__task));
    if (!request)
        return NULL;
    if (reuses)
        scheduler->spare = NULL;
    const uint32_t number = scheduler->free_slot;
    struct pat__ticket_slot *const slot = &scheduler->slots[number - 1];
    scheduler->free_slot = slot->next_free;
    slot->request = request;
    *request = (pat__request){.scheduler = scheduler,
                              .ticket = (uint64_t)++slot->generation << 32 | number,
                              .capacity = capacity,
                              .count = count,
                              .running = count};
    pat__list_init(&request->link);
    scheduler->requests++;
    return request;
}

static void free_request(pat__request *request) {
    pat__scheduler *const scheduler = request->scheduler;
    const uint32_t number = (uint32_t)request->ticket;
    scheduler->slots[number - 1].request = NULL;
    scheduler->slots[number - 1].next_free = scheduler->free_slot;
    scheduler->free_slot = number;
    scheduler->requests--;
    pat__list_remove(&request->link);
    free(request->message);
    if (request->capacity > LARGEST_SPARE) {
        free(request);
        return;
    }
    free(scheduler->spare);
    scheduler->spare = request;
}

static void on_task_done(pat__task *task, const pat_error *outcome) {
    pat__request *const request = task->owner;
    pat__scheduler *const scheduler = request->scheduler;
    const size_t index = (size_t)(task - request->tasks);
    const pat_status status = outcome ? outcome->status : PAT_OK;
    pat__monitor *const monitor = scheduler->tasks.reactor->monitor;
    pat__count(&monitor->operations[status], 1);
    pat__count(&monitor->backlog, -1);
    scheduler->backlog--;
    if (request->errs && outcome)
        request->errs[index] = *outcome;
    else if (request->errs)
        pat__error_clear(&request->errs[index]);
    if (pat__summary_add(&request->summary, index, status) && outcome) {
        free(request->message);
        request->message = strdup(outcome->message);
    }
    if (--request->running == 0)
        pat__list_move(&scheduler->completed, &request->link);
    pat__reactor_schedule(scheduler->tasks.reactor);
}

pat_ticket pat__scheduler_start(pat__scheduler *scheduler, pat_op *ops, size_t count,
                                pat_error *errs, pat_done_fn *done, void *arg) {
    pat__request *const request = new_request(scheduler, count);
    if (!request) {
        pat__fail_all(ops, count, errs, &pat__no_memory);
        return 0;
    }
    request->errs = errs;
    request->done = done;
    request->arg = arg;
    if (count == 0)
        pat__list_move(&scheduler->completed, &request->link);

    pat__reactor *const reactor = scheduler->tasks.reactor;
    const size_t backlog = scheduler->backlog, max_pending = reactor->config->max_pending;
    const int64_t now_us = pat__monotonic_us();
    scheduler->backlog += count;
    pat__count(&reactor->monitor->backlog, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        pat_error refusal;
        pat_op none = {NULL};
        pat__task *const task = &request->tasks[i];
        pat__op *const op = pat__op_take(ops ? &ops[i] : &none, &refusal);
        if (!op) {
            *task = (pat__task){.owner = request};
            on_task_done(task, &refusal);
            continue;
        }
        if (backlog + count > max_pending)
            pat__op_fail(
                op, PAT_EOVERLOADED,
                "%zu more on a backlog of %zu would pass max_pending (%zu); slow down or raise it",
                count, backlog, max_pending);
        pat__task_start(task, &scheduler->tasks, request, op, now_us);
    }
    pat__reactor_schedule(reactor);
    return request->ticket;
}

static void deliver(pat__request *request) {
    static const pat_error success = {PAT_OK, "", {0}};
    pat_done_fn *const done = request->done;
    void *const arg = request->arg;
    const pat__status_summary summary = request->summary;
    const char *const message =
        request->message ? request->message : pat_status_name(summary.status);
    pat_error failure;
    if (summary.failed > 0 && request->count == 1)
        pat__error(&failure, summary.status, "%s", message);
    else if (summary.failed > 0)
        pat__error(&failure, pat__summary_status(&summary), "%zu of %zu operations failed; %s",
                   summary.failed, request->count, message);
    free_request(request);
    if (done)
        done(summary.failed > 0 ? &failure : &success, arg);
}

void pat__scheduler_run(pat__scheduler *scheduler) {
    const bool is_cluster = scheduler->tasks.router->topology.kind == PAT__CLUSTER;
    const size_t most = is_cluster ? CLUSTER_CALLBACKS_PER_TURN : CALLBACKS_PER_TURN;
    const size_t in_flight = scheduler->requests, half = in_flight / 2;
    const size_t enough = is_cluster || half < SMALLEST_HALF ? SIZE_MAX : half;
    /* Only those that are complete now: a callback may keep starting operations that fail. */
    const pat__link *const last = scheduler->completed.prev;
    size_t delivered = 0;
    PAT__EACH (at, &scheduler->completed) {
        const bool is_last = at == last;
        deliver(PAT__CONTAINER_OF(at, pat__request, link));
        delivered++;
        const size_t started = scheduler->requests + delivered - in_flight;
        if (is_last || delivered == most || started >= enough)
            break;
    }
    pat__tasks_resume_woken(&scheduler->tasks);
}

static void stop_tasks(pat__request *request, bool cancels) {
    for (size_t i = 0; request && i < request->count; i++) {
        pat__task *const task = &request->tasks[i];
        task->cancelled |= cancels;
        if (task->op)
            pat__task_try_to_stop(task);
    }
}

void pat__scheduler_cancel(pat__scheduler *scheduler, pat_ticket ticket) {
    const uint32_t number = (uint32_t)ticket;
    if (number > 0 && number <= scheduler->slot_count &&
        scheduler->slots[number - 1].generation == ticket >> 32)
        stop_tasks(scheduler->slots[number - 1].request, true);
}

void pat__scheduler_close(pat__scheduler *scheduler) {
    scheduler->tasks.closing = true;
    for (uint32_t i = 0; i < scheduler->slot_count; i++)
        stop_tasks(scheduler->slots[i].request, true);
}

void pat__scheduler_set_interrupted(pat__scheduler *scheduler, bool interrupted) {
    const bool begins = interrupted && !scheduler->tasks.interrupted;
    scheduler->tasks.interrupted = interrupted;
    for (uint32_t i = 0; begins && i < scheduler->slot_count; i++)
        stop_tasks(scheduler->slots[i].request, false);
}

void pat__scheduler_init(pat__scheduler *scheduler, pat__router *router, pat__channels *channels) {
    scheduler->tasks = (pat__tasks){.reactor = router->reactor,
                                    .router = router,
                                    .channels = channels,
                                    .on_done = on_task_done};
    pat__list_init(&scheduler->tasks.wait_queues.woken);
    pat__list_init(&scheduler->completed);
}

void pat__scheduler_destroy(pat__scheduler *scheduler) {
    free(scheduler->tasks.wait_queues.table.buckets);
    free(scheduler->slots);
    free(scheduler->spare);
}
