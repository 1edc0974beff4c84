/* Runs one operation: its steps, its waits, its deadline and its cancellation. */
#include "engine/scheduler/request.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/pipeline/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

/* How often a waiter asks again while it has no subscription to wake it. */
enum { POLL_MS = 100 };

static void proceed(pat__task *task);

static pat__engine *engine_of(const pat__task *task) {
    return task->request->engine;
}

int64_t pat__timeout_of(const pat__engine *engine, const pat__op *op) {
    return op->timeout_ms == PAT_OFF ? PAT__FOREVER_MS
                                     : pat__or_default(op->timeout_ms, engine->config->timeout_ms);
}

/* Commands still in flight keep the operation alive, so that their late replies are counted off and
 * reach nobody else. */
static void finish(pat__task *task) {
    pat__op *const op = task->op;
    pat_error outcome;
    pat__timer_stop(&task->timer);
    if (task->listener)
        pat__unlisten(task->listener);
    if (task->shortfall)
        pat__op_fail_as(op, task->shortfall);
    free(task->listener);
    free(task->shortfall);

    op->runner = NULL;
    for (size_t i = 0; task->unresolved > 0 && i < op->command_count; i++) {
        pat__command *const command = &op->commands[i];
        if (command->delivery.line)
            command->in_doubt = pat__changes_data(command->effect);
        else
            pat__list_remove(&command->link);
    }
    const bool failed = pat__op_finish(op, NULL) != PAT_OK;
    if (failed)
        pat__op_outcome(op, &outcome);
    pat__request_task_done(task, failed ? &outcome : NULL);
    if (op->in_flight == 0)
        pat__op_free(op);
    else
        pat__lines_abandon(op);
}

static void on_deadline(pat__timer *timer) {
    pat__task *const task = PAT__CONTAINER_OF(timer, pat__task, timer);
    pat__op *const op = task->op;
    const int64_t timeout_ms = pat__timeout_of(engine_of(task), op);
    for (size_t i = 0; i < op->command_count; i++) {
        const struct pat__delivery *const delivery = &op->commands[i].delivery;
        if (delivery->line)
            pat__op_fail(op, PAT_EUNAVAILABLE, "no reply from %s within %" PRId64 " ms",
                         pat__address_label(pat__line_address(delivery->line)).text, timeout_ms);
        else if (delivery->cause && !op->commands[i].reply)
            pat__op_fail(op, PAT_EUNAVAILABLE, "gave up after %" PRId64 " ms: %s", timeout_ms,
                         delivery->cause);
    }
    pat__op_fail(op, PAT_EUNAVAILABLE, "it could not be sent within %" PRId64 " ms", timeout_ms);
    finish(task);
}

static void set_deadline(pat__task *task, int64_t now) {
    /* One more, because the clock counts whole milliseconds. */
    pat__timer_start(&engine_of(task)->timers, &task->timer,
                     now + 1 + pat__timeout_of(engine_of(task), task->op), on_deadline);
}

static const pat__command *blocking_command(const pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++)
        if (op->commands[i].blocking)
            return &op->commands[i];
    return NULL;
}

bool pat__task_try_to_stop(pat__task *task) {
    pat__op *const op = task->op;
    const pat__engine *const engine = engine_of(task);
    const pat__command *const blocking = blocking_command(op);
    if (!task->request->cancelled && !(engine->interrupted && (task->waiting || blocking)))
        return false;
    for (size_t i = 0; i < op->command_count; i++)
        if (op->commands[i].blocking && op->commands[i].delivery.line)
            pat__line_unblock(op->commands[i].delivery.line);
    if (op->in_flight > 0 || (!task->waiting && !blocking && pat__op_may_have_written(op)))
        return false;
    pat__op_fail(op, PAT_ECANCELED, "%s",
                 engine->closing            ? "the client was closed"
                 : task->request->cancelled ? "cancelled"
                                            : "the client was interrupted");
    finish(task);
    return true;
}

static void submit(pat__task *task) {
    pat__op *const op = task->op;
    pat__engine *const engine = engine_of(task);
    int64_t extra_ms = 0;
    task->unresolved = op->command_count;
    for (size_t i = 0; i < op->command_count; i++) {
        pat__command *const command = &op->commands[i];
        extra_ms = pat__max(extra_ms,
                            command->blocks_ms +
                                (!pat__changes_data(command->effect) ? 0 : op->durability.wait_ms));
        pat__list_init(&command->link);
        pat__list_move(&engine->fresh, &command->link);
    }
    if (extra_ms > 0)
        pat__timer_start(&engine->timers, &task->timer, task->timer.at_ms + extra_ms, on_deadline);
    pat__engine_schedule(engine);
    /* An operation that is under way is seen through, unless it could go on without end. */
    if (op->progressed || blocking_command(op))
        pat__task_try_to_stop(task);
}

static void step(pat__task *task) {
    pat__op *const op = task->op;
    const bool waited = task->waiting || blocking_command(op);
    task->waiting = false;
    op->topology = engine_of(task)->topology.kind;
    pat__op_advance(op);
    if (waited || op->progressed)
        set_deadline(task, pat__monotonic_ms());
    proceed(task);
}

/* News from here on ends the next wait, however many steps come before it. */
static void on_wait_over(pat__timer *timer) {
    pat__task *const task = PAT__CONTAINER_OF(timer, pat__task, timer);
    task->signalled = false;
    step(task);
}

/* Any news counts: after a subscription begins or ends, a message may have been missed. */
static void on_news(pat__listener *listener, const pat__channel_event *event) {
    pat__task *const task = listener->owner;
    (void)event;
    task->signalled = true;
    if (task->waiting)
        pat__engine_start_timer(engine_of(task), &task->timer, 0, on_wait_over);
}

static void listen_to_channel(pat__task *task) {
    task->listener = calloc(1, sizeof *task->listener);
    if (!task->listener)
        return; /* It polls instead. */
    *task->listener = (pat__listener){.on_event = on_news, .owner = task};
    if (pat__listen(engine_of(task), task->listener, PAT__SHARD_CHANNEL, task->op->channel))
        task->signalled = pat__is_listening(task->listener);
}

static void begin_wait(pat__task *task) {
    const pat__op *const op = task->op;
    int64_t pause_ms = op->pause_ms;
    task->waiting = true;
    if (pat__task_try_to_stop(task))
        return;
    if (op->channel.ptr && !task->listener)
        listen_to_channel(task);
    if (op->channel.ptr && !(task->listener && pat__is_listening(task->listener)))
        pause_ms = pat__min(pause_ms, POLL_MS);
    pat__engine_start_timer(engine_of(task), &task->timer, task->signalled ? 0 : pause_ms,
                            on_wait_over);
}

static void proceed(pat__task *task) {
    const pat__op *const op = task->op;
    if (op->status == PAT_OK && op->command_count > 0)
        submit(task);
    else if (op->status == PAT_OK && op->pause_ms > 0)
        begin_wait(task);
    else
        finish(task);
}

void pat__task_start(pat__task *task, int64_t now) {
    pat__op *const op = task->op;
    if (op->status != PAT_OK) {
        finish(task);
        return;
    }
    op->runner = task;
    op->started_ms = now;
    set_deadline(task, now);
    /* Joining a subscription that exists costs nothing, and saves asking twice before the wait. */
    if (op->channel.ptr && pat__channel_exists(engine_of(task), PAT__SHARD_CHANNEL, op->channel))
        listen_to_channel(task);
    task->signalled = false;
    if (op->command_count == 0)
        step(task);
    else
        submit(task);
}

bool pat__command_resolved(pat__command *command) {
    pat__task *const task = pat__task_of(command);
    command->delivery.cause = NULL;
    pat__list_remove(&command->link);
    if (--task->unresolved > 0)
        return true;
    step(task);
    return task->status != PAT_EPROTOCOL;
}

void pat__command_fail(pat__command *command, const pat_error *error) {
    pat__op_fail_as(command->op, error);
    pat__command_resolved(command);
}
