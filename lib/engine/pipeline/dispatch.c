/* What a reply does to the commands of a call: answers them, fails them, or sends them again. */
#include "engine/pipeline/pipeline.h"

#include "core/clock.h"
#include "engine/pipeline/fusion.h"
#include "engine/routing/node.h"
#include "engine/routing/router.h"
#include "engine/scheduler/request.h"

enum { PROMPT_RETRIES = 4 };

static void time_round_trip(pat__line *line) {
    pat__engine *const engine = line->node->engine;
    line->timing = false;
    engine->round_trip_us +=
        (pat__monotonic_us() - line->busy_since_us - engine->round_trip_us) / 8;
}

static void forget_scripts(pat__line *line, const pat__sent_call *sent, const pat__command *head) {
    if (sent->script_epoch != line->scripts.epoch)
        return; /* An earlier call has found out already. */
    pat__script_cache_clear(&line->scripts);
    if (head->delivery.script_misses == 0)
        pat__engine_report(line->node->engine, PAT_EVENT_SCRIPTS_RELOADED, pat__line_address(line),
                           "");
}

/* Returns false if the refusal is final. target is where a redirect points. */
static bool try_again(pat__line *line, pat__command *command, pat__error_class refusal,
                      const pat__redirect *target, const pat__server_call *call) {
    const bool alone = call->items == 1 && !call->form;
    pat__engine *const engine = line->node->engine;
    struct pat__delivery *const delivery = &command->delivery;
    const bool patient = delivery->refusals >= PROMPT_RETRIES;
    delivery->refusals =
        (uint8_t)(delivery->refusals < UINT8_MAX ? delivery->refusals + 1 : UINT8_MAX - 1);
    switch (refusal) {
    case PAT__NO_SCRIPT:
        if (!call->script || delivery->script_misses++ > 2)
            return false;
        pat__retry(engine, command, PAT__AT_ONCE);
        return true;
    case PAT__FORBIDDEN:
    case PAT__MIGRATING:
        if (alone && refusal == PAT__FORBIDDEN)
            return false;
        delivery->unfused = true;
        pat__retry(engine, command, alone ? PAT__LATER : PAT__AT_ONCE);
        return true;
    case PAT__MOVED:
    case PAT__ASK:
        command->slot = target->slot;
        /* Two nodes that disagree would otherwise be asked in a tight loop. */
        if (patient && delivery->refusals % 2 == 0)
            pat__retry(engine, command, PAT__LATER);
        else
            pat__redirect_to(target->node, command, refusal == PAT__ASK);
        return true;
    case PAT__TEMPORARY:
    case PAT__NOT_PRIMARY:
        pat__retry(engine, command, PAT__LATER);
        return true;
    default:
        return false;
    }
}

static void refuse_call(pat__line *line, const pat__sent_call *sent,
                        pat__command *const *commands) {
    const pat__server_call *const call = &sent->call;
    const redisReply *const error = call->reply;
    const size_t count = call->count;
    pat__engine *const engine = line->node->engine;
    pat__error_class refusal = pat__classify_error(error);
    pat__redirect target = {0};
    pat_error fault = {.status = PAT_OK};
    if (refusal == PAT__NO_SCRIPT)
        forget_scripts(line, sent, commands[0]);
    if (pat__form_note_reply(&line->trials, call->form, error) == PAT__FORM_REFUSED)
        refusal = PAT__FORBIDDEN;
    if ((refusal == PAT__MOVED || refusal == PAT__ASK) &&
        !pat__cluster_redirect(line->node, error, &target, &fault))
        refusal = PAT__PERMANENT;
    if (refusal == PAT__NOT_PRIMARY)
        pat__node_misplaced(line->node, line);
    pat__describe_server_error(error, &engine->last_refusal);

    for (size_t i = 0; i < count; i++) {
        pat__command *const command = commands[i];
        if (!pat__line_land(line, command) || try_again(line, command, refusal, &target, call))
            continue;
        if (fault.status != PAT_OK)
            pat__op_fail_as(command->op, &fault);
        pat__command_reject(command, error, call->script, call->items);
        pat__command_resolved(command);
    }
}

/* Returns false if the reply made no sense to the operation. */
static bool accept_answer(pat__line *line, pat__command *command) {
    const pat__task *const task = pat__task_of(command);
    if (task && !task->shortfall && pat__is_durable(command) && command->reply &&
        !pat__reply_is_error(command->reply)) {
        pat__list_move(&line->held, &command->link);
        return true;
    }
    return !pat__line_land(line, command) || pat__command_resolved(command);
}

static bool is_for_the_step(const pat__command *command, const redisReply *error) {
    const pat__error_class refusal = pat__classify_error(error);
    return command->accepts_error && (refusal == PAT__PERMANENT || refusal == PAT__FORBIDDEN);
}

void pat__line_answer(pat__line *line, redisReply *reply) {
    pat__sent_call *const oldest = pat__sent_calls_oldest(&line->calls);
    if (line->timing)
        time_round_trip(line);
    line->node->gate.failures = 0;
    if (oldest->has_preamble) { /* If it failed, the call's own reply will tell. */
        oldest->has_preamble = false;
        freeReplyObject(reply);
        return;
    }
    if (!pat__call_receive(&oldest->call, reply))
        return;
    if (oldest->is_trial) {
        pat__form_note_reply(&line->trials, oldest->call.form, oldest->call.reply);
        pat__call_clear(&oldest->call);
        pat__sent_calls_pop(&line->calls);
        return;
    }

    pat__command *commands[PAT__MAX_GROUP];
    redisReply *answers[PAT__MAX_GROUP];
    commands[0] = pat__command_at(line->sent.next);
    for (size_t i = 1; i < oldest->call.count; i++)
        commands[i] = pat__command_at(commands[i - 1]->link.next);
    const bool refused = pat__reply_is_error(oldest->call.reply) &&
                         (oldest->call.form || !is_for_the_step(commands[0], oldest->call.reply));
    if (!refused && !pat__call_split(&oldest->call, commands, answers)) {
        pat__connection_fail(line->connection, PAT_EPROTOCOL,
                             "a script's reply has the wrong shape");
        return;
    }

    pat__sent_call sent = *oldest;
    bool sane = true;
    pat__sent_calls_pop(&line->calls);
    if (refused)
        refuse_call(line, &sent, commands);
    for (size_t i = 0; !refused && i < sent.call.count; i++) {
        pat__command_answer(commands[i], answers[i], sent.call.script);
        sane &= accept_answer(line, commands[i]);
    }
    pat__call_clear(&sent.call);
    /* Replies may be out of step with commands, and then the next would reach the wrong caller. */
    if (!sane && line->connection)
        pat__connection_fail(line->connection, PAT_EUNAVAILABLE,
                             "the reply to an earlier command made no sense");
}
