/* Taking an operation through its steps. What is decided here holds for every runner. */
#include "core/run.h"

#include <stdlib.h>

pat__op *pat__op_take(pat_op *slot, pat_error *err) {
    pat__op *const op = pat__op_of(*slot);
    if (!slot->state)
        pat__error(err, PAT_EINVAL, "the operation is null: it was never built, or has been run");
    else if (!op)
        pat__out_of_memory(err);
    slot->state = NULL;
    return op;
}

void pat_discard(pat_op op) {
    pat__op *const state = pat__op_of(op);
    if (!state)
        return;
    state->status = PAT_ECANCELED;
    pat__op_finish(state, NULL);
    pat__op_free(state);
}

pat_status pat__fail_all(pat_op *ops, size_t count, pat_error *errs, const pat_error *error) {
    pat__status_summary summary = {0};
    for (size_t i = 0; i < count; i++) {
        pat_error outcome = *error;
        pat__op *const op = ops ? pat__op_take(&ops[i], NULL) : NULL;
        if (op) {
            pat__op_fail_as(op, error);
            pat__op_finish(op, &outcome);
            pat__op_free(op);
        }
        pat__summary_add(&summary, i, outcome.status);
        if (errs)
            errs[i] = outcome;
    }
    return pat__summary_status(&summary);
}

static bool is_confirmed_write(const pat__command *command) {
    return pat__changes_data(command->effect) && command->reply &&
           !pat__reply_is_error(command->reply);
}

bool pat__op_may_have_written(const pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++)
        if (op->commands[i].in_doubt || is_confirmed_write(&op->commands[i]))
            return true;
    return op->wrote;
}

void pat__op_advance(pat__op *op) {
    redisReply *few[8];
    pat__replies replies = {.at = few, .count = op->command_count};
    if (op->status != PAT_OK)
        return;
    if (replies.count > PAT__COUNT(few))
        replies.at = pat__op_alloc_result(op, replies.count * sizeof(redisReply *));
    if (!replies.at)
        return;

    bool wrote = false;
    for (size_t i = 0; i < replies.count; i++) {
        wrote |= is_confirmed_write(&op->commands[i]);
        replies.at[i] = op->commands[i].reply;
    }
    if (replies.count > 0) {
        replies.common = op->commands[0].common;
        replies.extra = op->commands[0].extra;
    }
    pat__op_drop_commands(op);
    op->pause_ms = 0;
    op->unchanged = op->progressed = false;

    op->step(op, &replies);

    /* If the step failed because of what the reply says, its status describes the write. If it ran
     * out of memory, the caller cannot know what was written, and is told "in doubt". */
    if (wrote && !op->unchanged && (op->status == PAT_OK || op->status == PAT_ENOMEM))
        op->wrote = true;
    for (size_t i = 0; i < replies.count; i++)
        pat__reply_free(replies.at[i]);
    if (replies.at != few)
        free(replies.at);
}

void pat__op_outcome(const pat__op *op, pat_error *err) {
    if (op->status == PAT_OK) {
        pat__error_clear(err);
        return;
    }
    pat__error(err, op->status, "%s%s: %s", op->kind->name,
               op->status == PAT_EINDOUBT ? " may have been applied" : "",
               op->message ? op->message : pat_status_name(op->status));
}

pat_status pat__op_finish(pat__op *op, pat_error *err) {
    const pat__op_kind *const kind = op->kind;
    const bool failed = op->status != PAT_OK;
    if (failed && pat__op_may_have_written(op))
        op->status = PAT_EINDOUBT;
    /* Only a step fills the result, so one that never started is not touched again. */
    if (op->started_ms != 0 && (failed || op->scratch_out) && !kind->in_place) {
        if (kind->clear)
            kind->clear(op->out);
        memset(op->out, 0, kind->out_size);
    }
    if (kind->end)
        kind->end(op);
    pat__op_outcome(op, err);
    return op->status;
}

static void fail_for(pat__command *command, const redisReply *error, const pat__script *script) {
    pat_error described;
    pat__describe_script_error(error, script, &described);
    pat__op_fail_as(command->op, &described);
}

void pat__command_answer(pat__command *command, redisReply *reply, const pat__script *script) {
    command->reply = reply;
    if (!reply) {
        command->in_doubt = pat__changes_data(command->effect);
        pat__op_out_of_memory(command->op);
    } else if (!pat__reply_is_error(reply)) {
        command->in_doubt = false;
    } else if (!command->accepts_error) {
        fail_for(command, reply, script);
    }
}

/* The server undoes nothing when a script raises an error. Ours check for the errors that we know
 * before they write, and give an error that concerns one item of a batch to that item. */
static bool may_follow_a_write(const redisReply *error, const pat__script *script) {
    return pat__classify_error(error) == PAT__SCRIPT_ERROR &&
           (!script || script->user_supplied || pat__error_is_unrecognized(error));
}

void pat__command_reject(pat__command *command, const redisReply *error,
                         const pat__script *script) {
    if (pat__changes_data(command->effect) && may_follow_a_write(error, script))
        command->in_doubt = true;
    fail_for(command, error, script);
}
