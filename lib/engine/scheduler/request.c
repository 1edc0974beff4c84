#include "engine/scheduler/request.h"

#include "core/clock.h"

#include <stdlib.h>

/* What these callbacks start is sent before the next ones run. Otherwise a busy client and its
 * server would take turns at working, each idle while the other deals with the whole window. */
enum { CALLBACKS_PER_TURN = 128 };

/* A ticket is a slot's generation and its number, from 1, so a stale one matches nothing. */
struct pat__ticket_slot {
    pat__request *request;
    uint32_t generation, next_free;
};

static bool add_slots(pat__engine *engine) {
    const uint32_t count = engine->slot_count ? engine->slot_count * 2 : 16;
    struct pat__ticket_slot *const slots =
        count ? realloc(engine->slots, count * sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (uint32_t number = count; number > engine->slot_count; number--) {
        slots[number - 1] = (struct pat__ticket_slot){.next_free = engine->free_slot};
        engine->free_slot = number;
    }
    engine->slots = slots;
    engine->slot_count = count;
    return true;
}

static pat__request *new_request(pat__engine *engine, size_t count) {
    if (count > SIZE_MAX / 2 / sizeof(pat__task) || (engine->free_slot == 0 && !add_slots(engine)))
        return NULL;
    pat__request *const request = malloc(sizeof *request + count * sizeof(pat__task));
    if (!request)
        return NULL;
    const uint32_t number = engine->free_slot;
    struct pat__ticket_slot *const slot = &engine->slots[number - 1];
    engine->free_slot = slot->next_free;
    slot->request = request;
    *request = (pat__request){.engine = engine,
                              .ticket = (uint64_t)++slot->generation << 32 | number,
                              .count = count,
                              .running = count};
    pat__list_init(&request->link);
    engine->requests++;
    return request;
}

static void free_request(pat__request *request) {
    pat__engine *const engine = request->engine;
    const uint32_t number = (uint32_t)request->ticket;
    engine->slots[number - 1].request = NULL;
    engine->slots[number - 1].next_free = engine->free_slot;
    engine->free_slot = number;
    engine->requests--;
    pat__list_remove(&request->link);
    free(request->message);
    free(request);
}

void pat__request_task_done(pat__task *task, const pat_error *outcome) {
    pat__request *const request = task->request;
    pat__engine *const engine = request->engine;
    const size_t index = (size_t)(task - request->tasks);
    const pat_status status = outcome ? outcome->status : PAT_OK;
    task->op = NULL;
    task->status = status;
    if (!request->errand) {
        pat__count(&engine->statistics.operations[status], 1);
        pat__count(&engine->statistics.backlog, -1);
    }
    if (request->errs)
        request->errs[index] = outcome ? *outcome : (pat_error){.status = PAT_OK};
    if (pat__summary_add(&request->summary, index, status) && outcome) {
        free(request->message);
        request->message = strdup(outcome->message);
    }
    if (--request->running == 0)
        pat__list_move(&engine->completed, &request->link);
    pat__engine_schedule(engine);
}

pat_ticket pat__engine_start(pat__engine *engine, pat_op *ops, size_t count, pat_error *errs,
                             pat_done_fn *done, void *arg) {
    pat__request *const request = new_request(engine, count);
    if (!request) {
        pat__fail_all(ops, count, errs, &pat__no_memory);
        return 0;
    }
    request->errs = errs;
    request->done = done;
    request->arg = arg;
    if (count == 0)
        pat__list_move(&engine->completed, &request->link);

    const uint64_t backlog = engine->statistics.backlog;
    const bool admitted = backlog + count <= engine->config->max_pending;
    const int64_t now = pat__monotonic_ms();
    pat__count(&engine->statistics.backlog, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        pat_error refusal;
        pat_op none = {NULL};
        pat__task *const task = &request->tasks[i];
        *task =
            (pat__task){.request = request, .op = pat__op_take(ops ? &ops[i] : &none, &refusal)};
        if (!task->op) {
            pat__request_task_done(task, &refusal);
            continue;
        }
        if (!admitted)
            pat__op_fail(
                task->op, PAT_EOVERLOADED,
                "%zu more on a backlog of %zu would pass max_pending (%zu); slow down or raise it",
                count, (size_t)backlog, engine->config->max_pending);
        pat__task_start(task, now);
    }
    pat__engine_schedule(engine);
    return request->ticket;
}

void pat__request_errand(pat__engine *engine, pat_op op) {
    pat__request *const request = pat__op_of(op) ? new_request(engine, 1) : NULL;
    if (!request) {
        pat_discard(op);
        return;
    }
    request->errand = true;
    request->tasks[0] = (pat__task){.request = request, .op = pat__op_of(op)};
    pat__task_start(&request->tasks[0], pat__monotonic_ms());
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

void pat__requests_deliver(pat__engine *engine) {
    /* Only those completed so far: a callback that starts a failing operation must not spin here.
     */
    pat__list due;
    pat__list_init(&due);
    for (int i = 0; i < CALLBACKS_PER_TURN && !pat__list_empty(&engine->completed); i++)
        pat__list_move(&due, engine->completed.next);
    PAT__EACH (at, &due)
        deliver(PAT__CONTAINER_OF(at, pat__request, link));
}

static void stop_tasks(pat__request *request) {
    for (size_t i = 0; i < request->count; i++)
        if (request->tasks[i].op)
            pat__task_try_to_stop(&request->tasks[i]);
}

static void cancel(pat__request *request) {
    if (request && !request->cancelled) {
        request->cancelled = true;
        stop_tasks(request);
    }
}

void pat__request_cancel(pat__engine *engine, pat_ticket ticket) {
    const uint32_t number = (uint32_t)ticket;
    if (number > 0 && number <= engine->slot_count &&
        engine->slots[number - 1].generation == ticket >> 32)
        cancel(engine->slots[number - 1].request);
}

void pat__requests_cancel_all(pat__engine *engine) {
    for (uint32_t i = 0; i < engine->slot_count; i++)
        cancel(engine->slots[i].request);
}

void pat__requests_interrupt(pat__engine *engine, bool interrupted) {
    const bool begins = interrupted && !engine->interrupted;
    engine->interrupted = interrupted;
    for (uint32_t i = 0; begins && i < engine->slot_count; i++)
        if (engine->slots[i].request)
            stop_tasks(engine->slots[i].request);
}
