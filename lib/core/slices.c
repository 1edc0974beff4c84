#include "core/slices.h"

#include "core/number.h"

enum { LONGEST_SLICE_MS = 500, SERVER_TICK_MS = 100, POLL_MS = 10, CROWDED_POLL_MS = 200 };

bool pat__check_wait(pat__op *op, int64_t wait_ms) {
    op->max_wait_ms = wait_ms;
    return pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS);
}

int64_t pat__slice_ms(const pat__op *op) {
    const int64_t ms = pat__op_wait_left_ms(op) - SERVER_TICK_MS;
    return ms < POLL_MS || op->must_poll ? 0 : pat__min(ms, LONGEST_SLICE_MS);
}

/* A command that does not block is marked too, so that an interrupt ends a loop of short waits that
 * always find something. */
void pat__mark_slice(pat__op *op, int64_t slice_ms) {
    if (slice_ms > 0)
        pat__may_block(op, slice_ms + SERVER_TICK_MS);
    if (op->max_wait_ms > 0 && pat__op_ok(op))
        op->commands[op->command_count - 1].is_slice = true;
}

bool pat__poll_again(pat__op *op, const pat__replies *replies, void (*ask)(pat__op *op)) {
    if (replies->count > 0 && !pat__reply_is_nil(replies->at[0]))
        return false;
    pat__op_unchanged(op);
    if (replies->count == 0 || pat__slice_ms(op) > 0) {
        ask(op);
    } else {
        pat__op_wait(op, op->must_poll ? CROWDED_POLL_MS : POLL_MS);
        op->must_poll = false;
    }
    return true;
}
