/* Waiting with a command that the server holds, such as BLPOP.
 *
 * The wait is cut into slices, which bounds how long a dead link goes unnoticed, and how long a
 * cancel takes for a user who may not unblock. An idle server checks its timeouts only ten times a
 * second, so the operation polls near the end of its wait. It also polls while no dedicated
 * connection can be spared. */
#ifndef PAT__SLICES_H
#define PAT__SLICES_H

#include "core/op.h"

/* Checks wait_ms and makes it the operation's max_wait_ms. */
bool pat__check_wait(pat__op *op, int64_t wait_ms);

/* How long the next command should block. 0: it must not. */
int64_t pat__slice_ms(const pat__op *op);

/* Declares the latest command to be a slice of that length. */
void pat__mark_slice(pat__op *op, int64_t slice_ms);

/* For a step that has no replies, or whose one reply is nil for "nothing yet": returns true, and
 * calls ask now, or asks for a pause, or lets the operation end. */
bool pat__poll_again(pat__op *op, const pat__replies *replies, void (*ask)(pat__op *op));

#endif
