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

/* Whether a write of the operation has run or may have. */
bool pat__op_may_have_written(const pat__op *op);

/* Settles the status and the result, and sets err. The caller's memory is not touched again. */
pat_status pat__op_finish(pat__op *op, pat_error *err);

/* Describes how a finished operation ended. */
void pat__op_outcome(const pat__op *op, pat_error *err);

void pat__op_free(pat__op *op);

/* Gives a command its reply, taking ownership. An error fails the operation, unless the command
 * tolerates errors. */
void pat__command_answer(pat__command *command, redisReply *reply);

/* Splits the reply to a call of count commands. For a batch script it checks the shape, and then
 * pat__command_answer_item() hands out one item; the reply itself stays the caller's to free. */
bool pat__batch_reply_fits(const redisReply *reply, size_t count);
void pat__command_answer_item(pat__command *command, redisReply *reply, size_t index, size_t count);

/* Fails a command for the error that refused the whole call, which held count commands. */
void pat__command_reject(pat__command *command, const redisReply *error, size_t count);

#endif
