/* Receiving on a pipeline: a reply answers the commands of the oldest call, fails them, or has them
 * sent again. */
#include "engine/pipeline/pipeline.h"

bool pat__pipeline_dequeue(pat__pipeline *pipeline, pat__command *command) {
    pat__op *const op = command->op;
    pat__list_remove(&command->link);
    command->delivery.pipeline = NULL;
    op->in_flight--;
    if (op->runner) {
        pipeline->awaited--;
        return true;
    }
    pipeline->abandoned--;
    if (op->in_flight == 0)
        pat__op_free(op);
    return false;
}

static void time_round_trip(pat__pipeline *pipeline) {
    pat__reactor *const reactor = pipeline->endpoint->reactor;
    const int64_t us = pipeline->connection->last_read_us - pipeline->busy_since_us;
    pipeline->is_timing = false;
    reactor->round_trip_us += (us - reactor->round_trip_us) / 8;
}

static void forget_scripts(pat__pipeline *pipeline, const pat__sent_call *sent,
                           const pat__command *first) {
    if (sent->script_epoch != pipeline->scripts.epoch)
        return; /* An earlier call has found out already. */
    pat__script_cache_clear(&pipeline->scripts);
    if (first->delivery.script_misses == 0)
        pat__monitor_report(pipeline->endpoint->reactor->monitor, &pipeline->endpoint->address,
                            (pat_event){.kind = PAT_EVENT_SCRIPTS_RELOADED});
}

static void resend(pat__pipeline *pipeline, pat__command *command, pat__error_action action,
                   const redisReply *error) {
    const pat__pipeline_events *const events = pipeline->endpoint->events;
    struct pat__delivery *const delivery = &command->delivery;
    /* At its maximum the count alternates between two values, because the router pauses before
     * every other redirect. */
    delivery->refusals =
        (uint8_t)(delivery->refusals < UINT8_MAX ? delivery->refusals + 1 : UINT8_MAX - 1);
    if (action == PAT__RESEND_SCRIPT)
        delivery->script_misses++;
    delivery->unfused |= action == PAT__RESEND_ALONE;
    if (action == PAT__FOLLOW_REDIRECT)
        events->redirect(pipeline, command, error);
    else
        events->resend(pipeline, command,
                       action == PAT__RETRY_LATER ? PAT__AFTER_BACKOFF : PAT__AT_ONCE);
}

static void refuse_call(pat__pipeline *pipeline, const pat__sent_call *sent,
                        pat__command *const *commands, size_t count) {
    const pat__server_call *const call = &sent->call;
    const bool form_refused =
        pat__form_note_reply(&pipeline->trials, call->form, call->reply) == PAT__FORM_REFUSED;
    pat_error cause;
    pat__describe_server_error(call->reply, &cause);
    if (pat__classify_error(call->reply) == PAT__NO_SCRIPT)
        forget_scripts(pipeline, sent, commands[0]);
    for (size_t i = 0; i < count; i++) {
        pat__command *const command = commands[i];
        const pat__error_action action =
            form_refused ? PAT__RESEND_ALONE : pat__call_error_action(call, command);
        if (!pat__pipeline_dequeue(pipeline, command))
            continue;
        if (action == PAT__FAIL) {
            pat__command_reject(command, call->reply, call->script);
            pat__command_resolve(command);
            continue;
        }
        if (action != PAT__RESEND_SCRIPT && action != PAT__RESEND_ALONE)
            pat__command_note_cause(command, &cause);
        resend(pipeline, command, action, call->reply);
    }
}

/* Returns false if the reply made no sense to the operation. */
static bool accept_answer(pat__pipeline *pipeline, pat__command *command) {
    const pat__op *const op = command->op;
    if (op->runner && pat__is_durable(command) && !op->fell_short && command->reply &&
        !pat__reply_is_error(command->reply)) {
        pat__command_move(command, PAT__UNCONFIRMED, &pipeline->unconfirmed);
        return true;
    }
    return !pat__pipeline_dequeue(pipeline, command) || pat__command_resolve(command);
}

/* Returns false if replies may be out of step with commands. */
static bool answer_call(pat__pipeline *pipeline, const pat__server_call *call,
                        pat__command *const *commands, redisReply **answers) {
    bool sane = true;
    if (commands[0]->effect.writes && !commands[0]->op->is_barrier)
        pipeline->last_write_ms = pipeline->connection->last_active_ms;
    for (size_t i = 0; i < call->count; i++) {
        pat__command_answer(commands[i], answers[i], call->script);
        sane &= accept_answer(pipeline, commands[i]);
    }
    return sane;
}

static void finish_call(pat__pipeline *pipeline, pat__sent_call *oldest) {
    pat__command *commands[PAT__MAX_GROUP];
    redisReply *answers[PAT__MAX_GROUP];
    const size_t count = oldest->call.count;
    commands[0] = pat__command_at(pipeline->sent.next);
    for (size_t i = 1; i < count; i++)
        commands[i] = pat__command_at(commands[i - 1]->link.next);
    const bool refused = pat__reply_is_error(oldest->call.reply) &&
                         pat__call_error_action(&oldest->call, commands[0]) != PAT__GIVE_TO_STEP;
    if (!refused && !pat__call_split(&oldest->call, commands, answers)) {
        pat__connection_fail(pipeline->connection, PAT_EPROTOCOL,
                             "a script's reply has the wrong shape");
        return;
    }

    pat__sent_call sent = *oldest;
    pat__sent_calls_pop(&pipeline->calls);
    pipeline->endpoint->events->answered(pipeline, commands[0], refused ? sent.call.reply : NULL);
    if (refused)
        refuse_call(pipeline, &sent, commands, count);
    else if (!answer_call(pipeline, &sent.call, commands, answers))
        pat__connection_fail(pipeline->connection, PAT_EUNAVAILABLE,
                             "the reply to an earlier command made no sense");
    pat__call_clear(&sent.call);
}

static void finish_internal_call(pat__pipeline *pipeline, const pat__sent_call *oldest) {
    pat__sent_call sent = *oldest;
    pat__sent_calls_pop(&pipeline->calls);
    if (sent.on_reply)
        sent.on_reply(pipeline, &sent.call);
    pat__call_clear(&sent.call);
}

void pat__pipeline_dispatch(pat__pipeline *pipeline, redisReply *reply) {
    pat__sent_call *const oldest = pat__sent_calls_oldest(&pipeline->calls);
    if (pipeline->is_timing)
        time_round_trip(pipeline);
    if (!oldest) {
        freeReplyObject(reply);
        pat__connection_fail(pipeline->connection, PAT_EPROTOCOL,
                             "the server sent a reply to no command");
    } else if (oldest->has_preamble) { /* If it failed, the call's own reply will tell. */
        oldest->has_preamble = false;
        freeReplyObject(reply);
    } else if (!pat__call_receive(&oldest->call, reply)) {
        return;
    } else if (oldest->call.count > 0) {
        finish_call(pipeline, oldest);
    } else {
        finish_internal_call(pipeline, oldest);
    }
    if (pipeline->calls.count == 0)
        pat__timer_stop(&pipeline->watchdog);
}
