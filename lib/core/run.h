/* Operations, as a runner sees them. */
#ifndef PAT__RUN_H
#define PAT__RUN_H

#include "core/op.h"

/* The state behind op: NULL if it is null or could not be allocated. */
pat__op *pat__op_of(pat_op op);

/* Nulls *slot and returns its operation. For a null one, or one that could not be allocated, it
 * returns NULL and sets err. */
pat__op *pat__op_take(pat_op *slot, pat_error *err);

/* Nulls each of ops, which may be NULL, and fails it unsent. Returns their combined status. */
pat_status pat__fail_all(pat_op *ops, size_t count, pat_error *errs, const pat_error *error);

/* Takes one step, once every command has its reply or the operation has failed. Afterwards the
 * operation has failed, has new commands, has pause_ms set, or else is done. */
void pat__op_advance(pat__op *op);

/* Forgets the commands of the next step, none of which may have been sent. */
static inline void pat__op_drop_commands(pat__op *op) {
    op->command_count = op->words.len = 0;
}

/* Whether a write of the operation has run or may have. */
bool pat__op_may_have_written(const pat__op *op);

/* Fixes the final status and result, and sets err. The caller's memory is not touched again. */
pat_status pat__op_finish(pat__op *op, pat_error *err);

/* Describes how a finished operation ended. */
void pat__op_outcome(const pat__op *op, pat_error *err);

void pat__op_free(pat__op *op);

/* For a scratch operation, which only holds commands and starts out zeroed: reset empties it for
 * use, and clear frees its memory. */
void pat__op_reset(pat__op *op);
void pat__op_clear(pat__op *op);

/* Gives a command its reply, taking ownership. An error fails the operation, unless the command
 * accepts errors. NULL means that the command ran, but memory for its reply is out. script, which
 * may be NULL, is the one that was sent. */
void pat__command_answer(pat__command *command, redisReply *reply, const pat__script *script);

/* Fails a command for the error that refused the whole call. */
void pat__command_reject(pat__command *command, const redisReply *error, const pat__script *script);

#endif
