#include "engine/pipeline/call.h"

#include "core/run.h"
#include "core/wire.h"

static bool is_too_large(const pat__op *scratch) {
    for (size_t i = 0; i < scratch->command_count; i++) {
        const pat__command *const part = &scratch->commands[i];
        if ((part->script ? 3 : 0) + part->shared.keys + part->shared.args + part->own.keys +
                part->own.args >
            PAT__MAX_FUSED_WORDS)
            return true;
    }
    return false;
}

/* Returns NULL if the commands are to be sent as they were built, or if memory is out. */
static const pat__call_form *rewrite(pat__command *const *commands, size_t *count,
                                     pat__op *scratch) {
    for (;; *count /= 2) {
        pat__op_reset(scratch);
        const pat__call_form *const form = commands[0]->rewrite(scratch, commands, count);
        if (!form || scratch->status != PAT_OK)
            return NULL;
        if (!is_too_large(scratch))
            return form;
        if (*count == 1)
            return NULL;
    }
}

pat__server_call pat__call_plan(pat__command *const *commands, size_t count, pat__op *scratch) {
    const pat__command *const first = commands[0];
    size_t items = first->merge_equal ? 1 : count;
    pat__server_call call = {.parts = 1};
    const bool may_rewrite = scratch && first->rewrite && !first->delivery.unfused;
    if (may_rewrite)
        call.form = rewrite(commands, &items, scratch);
    if (may_rewrite && !call.form && !(first->script && first->script->batch))
        call.declined = (uint16_t)(items - 1);
    if (call.form) {
        call.script = scratch->commands[0].script;
        call.parts = (uint16_t)scratch->command_count;
    } else if (first->script) {
        items = first->script->batch ? items : 1;
        call.script = items == 1 && first->script->lone ? first->script->lone : first->script;
    } else {
        items = 1;
    }
    call.items = (uint16_t)items;
    call.count = (uint16_t)(first->merge_equal ? count : items);
    return call;
}

static bool is_transaction(const pat__server_call *call) {
    return call->form && call->form->transaction;
}

bool pat__call_write(pat__server_call *call, pat__command *const *commands, const pat__op *scratch,
                     bool by_source, pat__buffer *out) {
    if (!call->form)
        return pat__write_call(out, call->script, commands, call->items, by_source);
    bool written = !is_transaction(call) || pat__write_words(out, PAT__PARTS(PAT__LIT("MULTI")));
    for (size_t i = 0; written && i < call->parts; i++) {
        pat__command *const part = &scratch->commands[i];
        written = pat__write_call(out, part->script, &part, 1, by_source);
    }
    if (!written || is_transaction(call))
        return written && pat__write_words(out, PAT__PARTS(PAT__LIT("EXEC")));
    if (call->parts > 1)
        call->reply = pat__reply_new_empty_array(call->parts);
    return call->parts == 1 || call->reply;
}

/* Replaces the array in call->reply by its first error, if one of the first count elements is. */
static void raise_error(pat__server_call *call, size_t count) {
    redisReply *const array = call->reply;
    for (size_t i = 0; i < count; i++)
        if (pat__reply_is_error(array->element[i])) {
            call->reply = array->element[i];
            array->element[i] = NULL;
            freeReplyObject(array);
            return;
        }
}

/* Keeps the first error, which says more than the EXECABORT after it, or else the reply to EXEC. */
static bool receive_transaction(pat__server_call *call, redisReply *reply) {
    const bool is_last = call->received == call->parts + 2;
    if (!call->reply && (is_last || pat__reply_is_error(reply)))
        call->reply = reply;
    else
        freeReplyObject(reply);
    if (is_last && pat__reply_has(call->reply, call->parts))
        raise_error(call, call->parts);
    return is_last;
}

bool pat__call_receive(pat__server_call *call, redisReply *reply) {
    call->received++;
    if (is_transaction(call))
        return receive_transaction(call, reply);
    if (call->parts == 1) {
        call->reply = reply;
        return true;
    }
    call->reply->element[call->received - 1] = reply;
    if (call->received == call->parts)
        raise_error(call, 1);
    return call->received == call->parts;
}

static bool split_items(pat__server_call *call, pat__command *const *commands,
                        redisReply **answers) {
    const bool is_error = pat__reply_is_error(call->reply); /* One that the command accepts. */
    if (is_transaction(call) && !is_error && !pat__reply_has(call->reply, call->parts))
        return false;
    if (is_error) {
        for (size_t i = 0; i < call->items; i++)
            answers[i] = pat__reply_copy(call->reply);
        return true;
    }
    if (call->form && call->form->split)
        return call->form->split(commands, call->items, &call->reply, answers);
    if (call->script && call->script->batch && call->parts == 1)
        return pat__split_batch(commands, call->items, &call->reply, answers);
    answers[0] = call->reply;
    call->reply = NULL;
    return true;
}

bool pat__call_split(pat__server_call *call, pat__command *const *commands, redisReply **answers) {
    memset(answers, 0, call->count * sizeof(redisReply *));
    if (!split_items(call, commands, answers)) {
        for (size_t i = 0; i < call->items; i++)
            pat__reply_free(answers[i]);
        return false;
    }
    for (size_t i = call->items; answers[0] && i < call->count; i++) {
        answers[i] = pat__reply_copy(answers[0]);
        commands[i]->common = commands[0]->common;
        commands[i]->extra = commands[0]->extra;
    }
    return true;
}

pat__error_action pat__call_error_action(const pat__server_call *call,
                                         const pat__command *command) {
    enum { MAX_SCRIPT_MISSES = 3 };
    const bool as_built = call->items == 1 && !call->form;
    const pat__error_action final =
        as_built && command->accepts_error ? PAT__GIVE_TO_STEP : PAT__FAIL;
    switch (pat__classify_error(call->reply)) {
    case PAT__NO_SCRIPT:
        return call->script && command->delivery.script_misses < MAX_SCRIPT_MISSES
                   ? PAT__RESEND_SCRIPT
                   : PAT__FAIL;
    case PAT__FORBIDDEN:
    case PAT__CROSS_SLOT:
    case PAT__TOO_LARGE:
        return as_built ? final : PAT__RESEND_ALONE;
    case PAT__UNRECOGNIZED: /* From a proxy, it may mean that the call ran but got no reply. */
        return as_built || !command->effect.repeatable ? final : PAT__RESEND_ALONE;
    case PAT__MIGRATING:
        return as_built ? PAT__RETRY_LATER : PAT__RESEND_ALONE;
    case PAT__TEMPORARY:
    case PAT__NOT_PRIMARY:
        return PAT__RETRY_LATER;
    case PAT__MOVED:
    case PAT__ASK:
        return PAT__FOLLOW_REDIRECT;
    case PAT__SCRIPT_ERROR:
        return PAT__FAIL;
    default:
        return command->accepts_error ? PAT__GIVE_TO_STEP : PAT__FAIL;
    }
}

void pat__call_answer_alone(pat__command *command, redisReply *reply) {
    pat__server_call call = pat__call_plan(&command, 1, NULL);
    redisReply *answer;
    call.reply = reply;
    const pat__error_action action =
        pat__reply_is_error(reply) ? pat__call_error_action(&call, command) : PAT__GIVE_TO_STEP;
    const bool lacks_script =
        action == PAT__RESEND_SCRIPT && command->delivery.script_misses++ == 0;
    if (action != PAT__GIVE_TO_STEP) {
        if (!lacks_script)
            pat__command_reject(command, reply, call.script);
    } else if (pat__call_split(&call, &command, &answer)) {
        pat__command_answer(command, answer, call.script);
    } else {
        pat__op_unexpected(command->op);
    }
    pat__call_clear(&call);
}

void pat__call_clear(pat__server_call *call) {
    pat__reply_free(call->reply);
    call->reply = NULL;
}
