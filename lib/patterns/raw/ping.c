#include "core/op.h"

static void read_pong(pat__op *op, const pat__replies *replies) {
    pat_str text;
    if (!pat__reply_text(replies->at[0], &text) || !pat__equal(text, PAT__LIT("PONG")))
        pat__op_unexpected(op);
}

pat_op pat_ping(void) {
    static const pat__op_kind kind = {.name = "ping", .step = read_pong};
    pat__op *const op = pat__op_new(&kind, NULL, NULL);
    if (pat__op_ok(op))
        pat__send(op, PAT_READS, "PING");
    return pat__op_ready(op);
}
