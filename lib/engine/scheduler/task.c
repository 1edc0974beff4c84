#include "engine/scheduler/task.h"

#include "core/clock.h"
#include "core/number.h"

#include <inttypes.h>
#include <stdlib.h>

/* How often a waiter asks again while it has no subscription to wake it. */
enum { POLL_MS = 100 };

static void step(pat__task *task);

static pat__task *task_of(pat__submitter *submitter) {
    return PAT__CONTAINER_OF(submitter, pat__task, submitter);
}

/* Ending */

static void stop_listening(pat__task *task) {
    if (!task->listener)
        return;
    pat__unlisten(task->listener);
    free(task->listener);
    task->listener = NULL;
}

/* Commands in flight keep the operation alive, so that their late replies reach nobody else. */
static void abandon_commands(pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++) {
        pat__command *const command = &op->commands[i];
        if (pat__is_in_flight(command)) {
            command->in_doubt = pat__changes_data(command->effect);
            pat__pipeline_abandon(command);
        } else if (command->delivery.state != PAT__DONE) {
            pat__command_move(command, PAT__DONE, NULL);
        }
    }
}

static void report(const pat__task *task, const pat__op *op) {
    const pat__reactor *const reactor = task->tasks->reactor;
    const pat__config *const config = reactor->config;
    const pat__handle *const handle = op->handle;
    const int64_t duration_us = pat__monotonic_us() - task->started_us;
    if (op->degraded)
        pat__count(&reactor->monitor->degraded, 1);
    if (!task->has_waited)
        pat__monitor_count_latency(reactor->monitor, duration_us);
    if (config->on_operation)
        config->on_operation(
            &(pat_operation_info){.name = op->kind->name,
                                  .handle_name = handle ? handle->name : PAT__LIT(""),
                                  .status = task->status,
                                  .duration_us = duration_us,
                                  .degraded = op->degraded,
                                  .waited = task->has_waited},
            config->operation_arg);
}

static void finish(pat__task *task) {
    pat__op *const op = task->op;
    pat__tasks *const tasks = task->tasks;
    pat_error outcome;
    pat__timer_stop(&task->timer);
    stop_listening(task);
    if (task->waiter.queue)
        pat__waiter_leave(&tasks->wait_queues, &task->waiter,
                          op->status == PAT_OK && !op->wait_expired);
    if (task->shortfall) {
        pat__op_fail_as(op, task->shortfall);
        free(task->shortfall);
    }
    op->runner = NULL;
    if (task->unresolved > 0)
        abandon_commands(op);
    task->status = pat__op_finish(op, NULL);
    if (task->status != PAT_OK)
        pat__op_outcome(op, &outcome);
    task->op = NULL;
    report(task, op);
    if (op->in_flight == 0)
        pat__op_free(op);
    tasks->on_done(task, task->status != PAT_OK ? &outcome : NULL);
}

/* Whether its commands are part of a wait, which a cancel or an interrupt ends. */
static bool waits_on_server(const pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++)
        if (op->commands[i].blocking || op->commands[i].is_slice)
            return true;
    return false;
}

bool pat__task_try_to_stop(pat__task *task) {
    pat__op *const op = task->op;
    if (!task->cancelled && !task->tasks->interrupted)
        return false;
    const bool waits = task->waiting || waits_on_server(op);
    if (!task->cancelled && !waits)
        return false;
    for (size_t i = 0; i < op->command_count; i++)
        if (op->commands[i].blocking && op->commands[i].delivery.state == PAT__SENT)
            pat__dedicated_unblock(&op->commands[i]);
    if (op->in_flight > 0 || (!waits && pat__op_may_have_written(op)))
        return false;
    pat__op_fail(op, PAT_ECANCELED, "%s",
                 task->tasks->closing ? "the client was closed"
                 : task->cancelled    ? "cancelled"
                                      : "the client was interrupted");
    finish(task);
    return true;
}

/* Deadlines */

static void fail_for_timeout(pat__op *op, const pat__command *command) {
    const struct pat__delivery *const delivery = &command->delivery;
    const char *const cause =
        delivery->state == PAT__HELD || !op->retry_cause ? delivery->obstacle : op->retry_cause;
    if (pat__is_in_flight(command))
        pat__op_fail(op, PAT_EUNAVAILABLE, "no reply from %s within %" PRId64 " ms",
                     pat__address_label(&delivery->pipeline->endpoint->address).text,
                     op->timeout_ms);
    else if (delivery->state != PAT__DONE && cause)
        pat__op_fail(op, PAT_EUNAVAILABLE, "gave up after %" PRId64 " ms: %s", op->timeout_ms,
                     cause);
}

static void on_deadline(pat__timer *timer);

static void expire_at(pat__task *task, int64_t at_ms) {
    task->op->deadline_ms = at_ms;
    pat__timer_start(&task->tasks->reactor->timers, &task->timer, at_ms, on_deadline);
}

/* Extends the deadline, once, by the time for which the application blocked the loop. Otherwise a
 * write that was sent just before its deadline would end in doubt. A command that has been in
 * flight for half the timeout gets no extension. */
static bool extend_for_stall(pat__task *task) {
    const pat__op *const op = task->op;
    const int64_t now = pat__monotonic_ms();
    const int64_t stall_ms = task->tasks->reactor->stalled_ms - task->stalled_ms;
    if (stall_ms <= 0 || task->was_extended ||
        (op->in_flight > 0 && now - op->sent_ms >= op->timeout_ms / 2))
        return false;
    task->was_extended = true;
    expire_at(task, now + pat__min(stall_ms, op->timeout_ms));
    return true;
}

static void on_deadline(pat__timer *timer) {
    pat__task *const task = PAT__CONTAINER_OF(timer, pat__task, timer);
    pat__op *const op = task->op;
    if (extend_for_stall(task))
        return;
    for (size_t i = 0; i < op->command_count; i++)
        fail_for_timeout(op, &op->commands[i]);
    pat__op_fail(op, PAT_EUNAVAILABLE, "it could not be sent within %" PRId64 " ms",
                 op->timeout_ms);
    finish(task);
}

static void start_timeout(pat__task *task, int64_t now) {
    task->stalled_ms = pat__reactor_stalled_ms(task->tasks->reactor, now);
    task->was_extended = false;
    expire_at(task, now + 1 + task->op->timeout_ms); /* The clock counts whole milliseconds. */
}

/* Waiting */

/* signalled is cleared before the step, so a message that comes during the step ends the next
 * wait. */
static void on_wait_over(pat__timer *timer) {
    pat__task *const task = PAT__CONTAINER_OF(timer, pat__task, timer);
    task->signalled = false;
    step(task);
}

/* Any event counts: when a subscription begins or ends, a message may have been missed. */
static void on_channel_event(pat__listener *listener, const pat__channel_event *event) {
    pat__task *const task = listener->owner;
    (void)event;
    task->signalled = true;
    if (task->waiting)
        pat__reactor_start_timer(task->tasks->reactor, &task->timer, 0, on_wait_over);
}

static void start_listening(pat__task *task) {
    task->listener = malloc(sizeof *task->listener);
    if (!task->listener)
        return; /* It polls instead. */
    *task->listener = (pat__listener){.on_event = on_channel_event, .owner = task};
    if (pat__listen(task->tasks->channels, task->listener, PAT__SHARD_CHANNEL, task->op->channel))
        task->signalled = pat__is_listening(task->listener);
}

/* Joining a subscription that exists costs nothing, and saves asking twice before the wait. */
static void listen_if_subscribed(pat__task *task) {
    const pat_str channel = task->op->channel;
    if (channel.ptr && pat__channel_exists(task->tasks->channels, PAT__SHARD_CHANNEL, channel))
        start_listening(task);
    task->signalled = false;
}

/* Its wait runs out before its turn. It makes one last attempt, since the resource may be free. */
static void on_parked_too_long(pat__timer *timer) {
    pat__task *const task = PAT__CONTAINER_OF(timer, pat__task, timer);
    pat__waiter_leave(&task->tasks->wait_queues, &task->waiter, false);
    task->op->queue_key.resource.ptr = NULL;
    step(task);
}

static void time_parked(pat__waiter *waiter) {
    pat__task *const task = PAT__CONTAINER_OF(waiter, pat__task, waiter);
    const int64_t left_ms = pat__waiter_is_hopeless(waiter) ? 0 : pat__op_wait_left_ms(task->op);
    pat__reactor_start_timer(task->tasks->reactor, &task->timer, left_ms, on_parked_too_long);
}

static void begin_wait(pat__task *task) {
    const pat__op *const op = task->op;
    int64_t pause_ms = op->pause_ms;
    task->waiting = task->has_waited = true;
    if (pat__task_try_to_stop(task))
        return;
    if (op->queue_key.pause_is_needed && task->waiter.queue)
        pat__waiter_pause_queue(&task->waiter, pat__monotonic_ms() + pause_ms, time_parked);
    if (op->channel.ptr && !task->listener)
        start_listening(task);
    if (op->channel.ptr && !(task->listener && pat__is_listening(task->listener)))
        pause_ms = pat__min(pause_ms, POLL_MS);
    pat__reactor_start_timer(task->tasks->reactor, &task->timer, task->signalled ? 0 : pause_ms,
                             on_wait_over);
}

static void park(pat__task *task) {
    pat__op *const op = task->op;
    pat__op_drop_commands(op);
    op->step = op->queue_key.retry;
    stop_listening(task);
    task->waiting = task->was_parked = task->has_waited = true;
    if (!pat__task_try_to_stop(task))
        time_parked(&task->waiter);
}

/* For an operation that has just been told to wait. Returns whether it was parked. */
static bool queue_after_miss(pat__task *task) {
    if (!task->op->queue_key.resource.ptr)
        return false;
    if (!task->waiter.queue)
        pat__waiter_join(&task->tasks->wait_queues, &task->waiter, task->op, true);
    if (!pat__waiter_park_after_miss(&task->waiter))
        return false;
    park(task);
    return true;
}

void pat__tasks_resume_woken(pat__tasks *tasks) {
    for (pat__waiter *waiter; (waiter = pat__next_woken(&tasks->wait_queues)) != NULL;) {
        pat__task *const task = PAT__CONTAINER_OF(waiter, pat__task, waiter);
        listen_if_subscribed(task);
        step(task);
    }
}

/* Stepping */

static void submit(pat__task *task) {
    pat__op *const op = task->op;
    int64_t extra_ms = 0;
    task->unresolved = op->command_count;
    for (size_t i = 0; i < op->command_count; i++) {
        pat__command *const command = &op->commands[i];
        extra_ms = pat__max(extra_ms, command->blocks_ms +
                                          (pat__is_durable(command) ? op->durability.wait_ms : 0));
        pat__router_submit(task->tasks->router, command);
    }
    if (extra_ms > 0)
        expire_at(task, op->deadline_ms + extra_ms);
    pat__reactor_schedule(task->tasks->reactor);
    const bool waits = waits_on_server(op);
    task->has_waited |= waits;
    /* A cancel lets an operation finish its steps, unless it waits or their number is unbounded. */
    if (op->progressed || waits)
        pat__task_try_to_stop(task);
}

static void step(pat__task *task) {
    pat__op *const op = task->op;
    const pat__topology *const topology = &task->tasks->router->topology;
    const bool waited_on_server = waits_on_server(op),
               waited = task->waiting || waited_on_server || op->must_poll;
    /* Commands that block use a connection each, and would reach the server in any order. So a
     * waiter whose turn has come first asks without blocking. If it misses, only the first blocks.
     */
    const bool takes_turn = task->was_parked;
    task->waiting = task->was_parked = false;
    op->topology = topology->kind;
    op->needs_one_slot = topology->kind == PAT__CLUSTER || topology->view->single_slot;
    op->must_poll |= takes_turn;
    pat__op_advance(op);
    op->must_poll &= !takes_turn;
    if (op->status != PAT_OK || (op->command_count == 0 && op->pause_ms == 0)) {
        finish(task);
        return;
    }
    free(op->retry_cause);
    op->retry_cause = NULL;
    if ((op->command_count == 0 || waited_on_server) && queue_after_miss(task))
        return;
    if (waited || op->progressed)
        start_timeout(task, pat__monotonic_ms());
    if (op->command_count > 0)
        submit(task);
    else
        begin_wait(task);
}

static bool on_resolved(pat__submitter *submitter) {
    pat__task *const task = task_of(submitter);
    if (--task->unresolved > 0)
        return true;
    step(task);
    return task->status != PAT_EPROTOCOL;
}

static void on_requeued(pat__submitter *submitter) {
    pat__task_try_to_stop(task_of(submitter));
}

/* The operation is not failed now, which would leave it half done. It reports the error at its
 * end. */
static void on_not_durable(pat__submitter *submitter, const pat_error *why) {
    pat__task *const task = task_of(submitter);
    task->op->fell_short = true;
    if (!task->shortfall && (task->shortfall = malloc(sizeof *why)) != NULL)
        *task->shortfall = *why;
    if (!task->shortfall)
        pat__op_fail_as(task->op, why);
}

/* Returns whether it has to wait for its turn. One that would block on the server queues from the
 * start, since it would take a connection. */
static bool queue_on_arrival(pat__task *task) {
    const bool blocks = waits_on_server(task->op);
    pat__waiter_join(&task->tasks->wait_queues, &task->waiter, task->op, blocks);
    return pat__waiter_park_newcomer(&task->tasks->wait_queues, &task->waiter, blocks);
}

void pat__task_start(pat__task *task, pat__tasks *tasks, void *owner, pat__op *op, int64_t now_us) {
    const int64_t now = now_us / 1000;
    *task = (pat__task){.submitter = {on_resolved, on_requeued, on_not_durable},
                        .tasks = tasks,
                        .owner = owner,
                        .op = op,
                        .started_us = now_us,
                        .waiter.sequence = tasks->started++};
    if (op->status != PAT_OK) {
        finish(task);
        return;
    }
    op->runner = &task->submitter;
    op->started_ms = now;
    op->timeout_ms = op->timeout_ms == PAT_OFF
                         ? PAT__FOREVER_MS
                         : pat__or_default(op->timeout_ms, tasks->reactor->config->timeout_ms);
    if (op->queue_key.resource.ptr && queue_on_arrival(task)) {
        park(task);
        return;
    }
    start_timeout(task, now);
    listen_if_subscribed(task);
    if (op->command_count == 0)
        step(task);
    else
        submit(task);
}
