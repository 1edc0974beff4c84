/* Durable writes take three round trips: check once that the server has WAIT or WAITAOF, run the
 * commands and keep their replies, and then wait once for them all. */
#include "engine/pipeline/dedicated.h"

#include "core/number.h"
#include "engine/pipeline/barrier.lua.h"

#include <inttypes.h>
#include <stdlib.h>

enum { IDLE_LIFE_MS = 10000, FIRST_UNBLOCK_PAUSE_MS = 20, LONGEST_UNBLOCK_PAUSE_MS = 5000 };

pat__dedicated *pat__dedicated_open(pat__endpoint *endpoint) {
    pat__dedicated *const dedicated = calloc(1, sizeof *dedicated);
    if (!dedicated || !pat__pipeline_open(&dedicated->pipeline, endpoint, true)) {
        free(dedicated);
        return NULL;
    }
    pat__list_init(&dedicated->link);
    pat__list_init(&dedicated->assigned);
    return dedicated;
}

static void return_to_router(pat__pipeline *pipeline, pat__command *command) {
    const bool failed_to_connect = !pipeline->connection && !pipeline->was_ready;
    if (failed_to_connect && pipeline->failure.status != PAT_EUNAVAILABLE) {
        pat__command_fail(command, &pipeline->failure);
    } else if (failed_to_connect && command->is_slice) {
        pat__command_decline(command);
    } else {
        if (!pipeline->connection)
            pat__command_note_cause(command, &pipeline->failure);
        pipeline->endpoint->events->resend(pipeline, command, PAT__AFTER_BACKOFF);
    }
}

static void return_assigned(pat__dedicated *dedicated) {
    while (!pat__list_empty(&dedicated->assigned))
        return_to_router(&dedicated->pipeline, pat__command_at(dedicated->assigned.next));
}

void pat__dedicated_free(pat__dedicated *dedicated) {
    static const pat_error unneeded = {PAT_EUNAVAILABLE, "the connection was closed", {0}};
    return_assigned(dedicated);
    pat__pipeline_close(&dedicated->pipeline, &unneeded);
    pat__timer_stop(&dedicated->timer);
    pat__list_remove(&dedicated->link);
    free(dedicated);
}

void pat__dedicated_assign(pat__dedicated *dedicated, pat__command *command) {
    dedicated->use = command->blocking ? PAT__BLOCKING : PAT__DURABLE;
    dedicated->durability =
        pat__is_durable(command) ? command->op->durability : (pat__durability){0};
    pat__timer_stop(&dedicated->timer);
    pat__command_move(command, PAT__ASSIGNED, &dedicated->assigned);
}

static void send_wait(pat__dedicated *dedicated, int replicas, int64_t wait_ms,
                      pat__reply_fn *on_reply) {
    pat__pipeline *const pipeline = &dedicated->pipeline;
    pat__digits digits[2];
    const pat_str count = pat__format_int(&digits[0], replicas),
                  timeout = pat__format_int(&digits[1], wait_ms);
    pipeline->blocks_ms = wait_ms;
    if (dedicated->durability.fsync)
        pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("WAITAOF"), PAT__LIT("1"), count, timeout),
                           on_reply);
    else
        pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("WAIT"), count, timeout), on_reply);
    pat__connection_flush(pipeline->connection);
}

static bool *wait_support_of(pat__dedicated *dedicated) {
    return dedicated->durability.fsync ? &dedicated->supports_waitaof : &dedicated->supports_wait;
}

static void on_support_checked(pat__pipeline *pipeline, const pat__server_call *call) {
    pat__dedicated *const dedicated = pat__dedicated_of(pipeline);
    pat_error refusal;
    if (!pat__reply_is_error(call->reply)) {
        *wait_support_of(dedicated) = true;
        return;
    }
    pat__describe_server_error(call->reply, &refusal);
    const pat__error_class class = pat__classify_error(call->reply);
    if (class == PAT__TEMPORARY || class == PAT__NOT_PRIMARY) {
        if (!pat__list_empty(&dedicated->assigned))
            pipeline->endpoint->events->answered(
                pipeline, pat__command_at(dedicated->assigned.next), call->reply);
        pat__connection_fail(pipeline->connection, PAT_EUNAVAILABLE, "%s", refusal.message);
        return;
    }
    if (refusal.status == PAT_ESERVER)
        pat__error(&refusal, PAT_ESERVER, "nothing was written: %s (%s)",
                   dedicated->durability.fsync
                       ? "fsync needs WAITAOF, so Redis 7.2 or Valkey with appendonly yes"
                       : "waiting for replicas needs WAIT, which this server refuses",
                   call->reply->str);
    pat__commands_fail(&dedicated->assigned, &refusal);
}

static bool is_confirmed(const pat__durability *durability, const redisReply *reply,
                         pat_error *err) {
    int64_t local = 1, replicas;
    if (pat__reply_is_error(reply))
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write but did not confirm it (%s)", reply->str);
    if (durability->fsync ? !pat__reply_unpack(reply, "ii", &local, &replicas)
                          : !pat__reply_int(reply, &replicas))
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write, but its confirmation made no sense");
    if (local < 1)
        return pat__error(err, PAT_EINDOUBT,
                          "the primary has the write, but not on disk after %" PRId64 " ms",
                          durability->wait_ms);
    return replicas >= durability->replicas ||
           pat__error(err, PAT_EINDOUBT,
                      "the primary has the write, but only %" PRId64
                      " of %d replicas confirmed it within %" PRId64 " ms",
                      replicas, durability->replicas, durability->wait_ms);
}

static void on_waited(pat__pipeline *pipeline, const pat__server_call *call) {
    pat_error shortfall;
    /* A cancel that was meant for the blocking command came late. The next turn waits again. */
    if (pat__reply_has_code(call->reply, "UNBLOCKED") && strstr(call->reply->str, "CLIENT UNBLOCK"))
        return;
    const bool confirmed =
        is_confirmed(&pat__dedicated_of(pipeline)->durability, call->reply, &shortfall);
    PAT__EACH (at, &pipeline->unconfirmed) {
        pat__command *const command = pat__command_at(at);
        if (!pat__pipeline_dequeue(pipeline, command))
            continue;
        pat__submitter *const submitter = command->op->runner;
        if (!confirmed)
            submitter->not_durable(submitter, &shortfall);
        pat__command_resolve(command);
    }
}

static void confirm(pat__dedicated *dedicated) {
    pat__pipeline *const pipeline = &dedicated->pipeline;
    const pat__command *const last = pat__command_at(pipeline->unconfirmed.prev);
    if (last->keyed && last->delivery.asking)
        pat__pipeline_send(pipeline, PAT__PARTS(PAT__LIT("ASKING")), NULL);
    if (last->keyed)
        pat__pipeline_send(
            pipeline,
            PAT__PARTS(PAT__LIT("EVAL"), barrier_lua.source, PAT__LIT("1"), pat__command_key(last)),
            NULL);
    send_wait(dedicated, dedicated->durability.replicas, dedicated->durability.wait_ms, on_waited);
}

static void on_idle_timeout(pat__timer *timer) {
    PAT__CONTAINER_OF(timer, pat__dedicated, timer)->retired = true;
}

bool pat__dedicated_advance(pat__dedicated *dedicated) {
    pat__pipeline *const pipeline = &dedicated->pipeline;
    if (dedicated->retired)
        return_assigned(dedicated);
    const bool has_assigned = !pat__list_empty(&dedicated->assigned);
    if (!pipeline->connection ||
        (pipeline->awaited == 0 && !has_assigned &&
         (dedicated->retired || pipeline->abandoned > 0 || pipeline->was_silent)))
        return false;
    if (!pat__pipeline_authenticate_if_due(pipeline) || !pat__pipeline_is_ready(pipeline) ||
        pipeline->calls.count > 0)
        return true;
    if (has_assigned && dedicated->durability.wait_ms > 0 && !*wait_support_of(dedicated)) {
        send_wait(dedicated, 0, 1, on_support_checked);
    } else if (has_assigned) {
        pipeline->blocks_ms = pat__command_at(dedicated->assigned.next)->blocks_ms;
        pat__pipeline_write(pipeline, &dedicated->assigned, NULL);
    } else if (!pat__list_empty(&pipeline->unconfirmed)) {
        confirm(dedicated);
    } else if (dedicated->use != PAT__IDLE) {
        dedicated->use = PAT__IDLE;
        pat__reactor_start_timer(pipeline->endpoint->reactor, &dedicated->timer, IDLE_LIFE_MS,
                                 on_idle_timeout);
    }
    return true;
}

/* The request travels on another connection and may arrive before the command, so it is repeated.
 * A user who may not make it waits until the command's own time is up. */
static void send_unblock(pat__timer *timer) {
    pat__dedicated *const dedicated = PAT__CONTAINER_OF(timer, pat__dedicated, timer);
    pat__pipeline *const pipeline = &dedicated->pipeline;
    if (!pipeline->connection || pat__list_empty(&pipeline->sent))
        return;
    pipeline->endpoint->events->unblock(pipeline);
    pat__reactor_start_timer(pipeline->endpoint->reactor, timer, dedicated->unblock_pause_ms,
                             send_unblock);
    dedicated->unblock_pause_ms =
        pat__min(dedicated->unblock_pause_ms * 2, LONGEST_UNBLOCK_PAUSE_MS);
}

void pat__dedicated_unblock(const pat__command *command) {
    pat__dedicated *const dedicated = pat__dedicated_of(command->delivery.pipeline);
    if (pat__timer_is_active(&dedicated->timer))
        return;
    dedicated->unblock_pause_ms = FIRST_UNBLOCK_PAUSE_MS;
    pat__reactor_start_timer(dedicated->pipeline.endpoint->reactor, &dedicated->timer, 0,
                             send_unblock);
}
