/* A pipeline's life: opening, watching for silence, and closing. */
#include "engine/pipeline/pipeline.h"

#include "core/clock.h"
#include "core/number.h"

enum { SILENT_REPEAT_MS = 250 };

int64_t pat__pipeline_quiet_since_ms(const pat__pipeline *pipeline) {
    return pat__max(pipeline->connection->last_active_ms, pipeline->busy_since_us / 1000) +
           pipeline->blocks_ms;
}

static bool is_expecting(const pat__pipeline *pipeline) {
    return pipeline->connection && (pipeline->calls.count > 0 || !pipeline->was_ready);
}

bool pat__pipeline_is_silent(const pat__pipeline *pipeline) {
    return pipeline->was_silent && is_expecting(pipeline) &&
           pat__monotonic_ms() - pat__pipeline_quiet_since_ms(pipeline) >=
               pipeline->endpoint->reactor->config->silence_ms;
}

static void on_watchdog(pat__timer *timer);

static void watch_until(pat__pipeline *pipeline, int64_t at_ms) {
    pat__timer_start(&pipeline->endpoint->reactor->timers, &pipeline->watchdog, at_ms, on_watchdog);
}

/* Replies do not restart the timer, which would cost more than looking again when it fires. */
static void on_watchdog(pat__timer *timer) {
    pat__pipeline *const pipeline = PAT__CONTAINER_OF(timer, pat__pipeline, watchdog);
    const int64_t silence_ms = pipeline->endpoint->reactor->config->silence_ms;
    const int64_t now = pat__monotonic_ms(),
                  quiet_ms = now - pat__pipeline_quiet_since_ms(pipeline);
    pipeline->was_silent = is_expecting(pipeline) && quiet_ms >= silence_ms;
    if (!is_expecting(pipeline))
        return;
    if (!pipeline->was_silent) {
        watch_until(pipeline, now + pat__min(silence_ms - quiet_ms, silence_ms));
    } else if (pipeline->give_up_ms != 0 && quiet_ms >= pipeline->give_up_ms) {
        pat__connection_fail(pipeline->connection, PAT_EUNAVAILABLE,
                             "it stopped answering, and has been replaced");
    } else {
        watch_until(pipeline, now + SILENT_REPEAT_MS);
        pipeline->endpoint->events->silent(pipeline);
    }
}

void pat__pipeline_expect_reply(pat__pipeline *pipeline) {
    if (pipeline->calls.count > 0)
        return;
    pipeline->busy_since_us = pat__monotonic_us();
    pipeline->is_timing = !pipeline->is_dedicated;
    pipeline->was_silent = false;
    if (!pat__timer_is_active(&pipeline->watchdog))
        watch_until(pipeline, pipeline->busy_since_us / 1000 +
                                  pipeline->endpoint->reactor->config->silence_ms);
}

static void on_ready(void *owner) {
    pat__pipeline *const pipeline = owner;
    pipeline->was_ready = true;
    pat__timer_stop(&pipeline->watchdog);
    if (pat__connection_server(pipeline->connection)->is_primary)
        pipeline->last_write_ms = pipeline->connection->last_active_ms;
    pipeline->endpoint->events->ready(pipeline);
}

static void on_reply(void *owner, redisReply *reply) {
    pat__pipeline_dispatch(owner, reply);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__pipeline *const pipeline = owner;
    pat__pipeline_close(pipeline, why);
    pipeline->endpoint->events->closed(pipeline, why);
}

bool pat__pipeline_open(pat__pipeline *pipeline, pat__endpoint *endpoint, bool is_dedicated) {
    static const pat__connection_events events = {NULL, on_ready, on_reply, on_closed};
    pat__reactor *const reactor = endpoint->reactor;
    *pipeline = (pat__pipeline){.endpoint = endpoint, .is_dedicated = is_dedicated};
    pat__list_init(&pipeline->sent);
    pat__list_init(&pipeline->unconfirmed);
    pipeline->connection = pat__connection_new(
        reactor, &endpoint->address, is_dedicated ? PAT__TO_SERVER : PAT__TO_CHECKED_SERVER,
        reactor->config->connect_ms, &events, pipeline);
    if (pipeline->connection)
        watch_until(pipeline, pipeline->connection->opened_ms + reactor->config->silence_ms);
    return pipeline->connection != NULL;
}

void pat__pipeline_close(pat__pipeline *pipeline, const pat_error *why) {
    if (!pipeline->connection)
        return;
    const uint64_t written = pipeline->connection->written;
    /* A malformed reply fails the call that it answered. The others are treated as after any lost
     * connection. */
    const pat__sent_call *const oldest = pat__sent_calls_oldest(&pipeline->calls);
    size_t garbled_left =
        why->status == PAT_EPROTOCOL && oldest && pat__list_empty(&pipeline->unconfirmed)
            ? oldest->call.count
            : 0;
    pat_error lost;
    pat__error(&lost, PAT_EUNAVAILABLE, "%s", why->message);
    pipeline->failure = *why;
    pat__connection_close(pipeline->connection);
    pipeline->connection = NULL;
    pat__timer_stop(&pipeline->watchdog);
    pat__sent_calls_clear(&pipeline->calls);

    pat__list_move_all(&pipeline->unconfirmed, &pipeline->sent);
    while (!pat__list_empty(&pipeline->unconfirmed)) {
        pat__command *const command = pat__command_at(pipeline->unconfirmed.next);
        const bool garbled = garbled_left > 0, arrived = command->delivery.end_offset <= written;
        garbled_left -= garbled;
        if (!pat__pipeline_dequeue(pipeline, command))
            continue;
        pat__reply_free(command->reply);
        command->reply = NULL;
        command->in_doubt |= arrived && !garbled && pat__changes_data(command->effect);
        if (garbled || (arrived && !command->effect.repeatable)) {
            pat__command_fail(command, garbled ? why : &lost);
            continue;
        }
        pat__command_note_cause(command, &lost);
        pipeline->endpoint->events->resend(
            pipeline, command, pipeline->is_dedicated ? PAT__AFTER_BACKOFF : PAT__AT_ONCE);
    }
}

static bool can_withdraw(pat__link *at, size_t count, bool only_once) {
    bool awaited = false;
    for (; count > 0; count--, at = at->next) {
        const pat__command *const command = pat__command_at(at);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list has that many commands. */
        if (command->op->runner &&
            (!command->effect.repeatable || (only_once && command->delivery.withdrawn)))
            return false;
        awaited |= command->op->runner != NULL;
    }
    return awaited;
}

void pat__pipeline_withdraw(pat__pipeline *pipeline, bool server_replaced) {
    pat__list kept;
    pat__list_init(&kept);
    for (size_t i = 0; i < pipeline->calls.count; i++) {
        pat__server_call *const call = &pat__sent_call_at(&pipeline->calls, i)->call;
        const size_t count = call->count;
        const bool withdraws =
            count > 0 && can_withdraw(pipeline->sent.next, count, i == 0 && !server_replaced);
        if (withdraws)
            call->count = 0;
        for (size_t j = 0; j < count; j++) {
            pat__command *const command = pat__command_at(pipeline->sent.next);
            if (!withdraws) {
                pat__list_move(&kept, &command->link);
            } else if (pat__pipeline_dequeue(pipeline, command)) {
                command->in_doubt |= pat__changes_data(command->effect);
                command->delivery.withdrawn |= i == 0;
                pipeline->endpoint->events->resend(pipeline, command, PAT__AT_ONCE);
            }
        }
    }
    pat__list_move_all(&pipeline->sent, &kept);
}

void pat__pipeline_abandon(const pat__command *command) {
    pat__pipeline *const pipeline = command->delivery.pipeline;
    pipeline->awaited--;
    pipeline->abandoned++;
}
