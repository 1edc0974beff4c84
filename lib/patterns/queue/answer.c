/* Answering for a leased job. answer.lua gives the letters. */
#include "patterns/queue/internal.h"

#include "core/number.h"
#include "patterns/queue/answer.lua.h"

#define ANSWER_KIND(operation) \
    { .name = (operation), .handle = "queue", .out_size = sizeof(bool), .step = pat__step_flag }

static pat_op answer(pat__op *op, pat_str receipt, pat_str verb, pat_str detail) {
    if (pat__op_ok(op) && pat__check_subject(op, "receipt", receipt) &&
        pat__check_subject(op, "reason", detail)) {
        const pat_queue *const queue = op->handle;
        pat__queue_call(op, &answer_lua);
        pat__arg_int(op, queue->lease_ms);
        pat__arg_int(op, queue->max_attempts);
        pat__arg_int(op, queue->max_dead);
        pat__arg_int(op, queue->backoff_ms);
        pat__arg_int(op, queue->max_backoff_ms);
        pat__item(op);
        /* What is too short to be a receipt names no job. */
        const pat_str whole =
            receipt.len < PAT__LEASE_TOKEN_LENGTH ? PAT__LIT("............") : receipt;
        PAT__ARG(op, pat__skip(whole, PAT__LEASE_TOKEN_LENGTH));
        PAT__ARG(op, PAT__LIT("l"), (pat_str){whole.ptr, PAT__LEASE_TOKEN_LENGTH}, verb, detail);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_ack(const pat_queue *queue, pat_str receipt, bool *was_held) {
    static const pat__op_kind kind = ANSWER_KIND("queue_ack");
    return answer(pat__op_new(&kind, queue, was_held), receipt, PAT__LIT(""), PAT__LIT(""));
}

pat_op pat_queue_extend(const pat_queue *queue, pat_str receipt, bool *was_held) {
    static const pat__op_kind kind = ANSWER_KIND("queue_extend");
    return answer(pat__op_new(&kind, queue, was_held), receipt, PAT__LIT("e"), PAT__LIT(""));
}

pat_op pat_queue_fail(const pat_queue *queue, pat_str receipt, pat_str reason, bool *was_held) {
    static const pat__op_kind kind = ANSWER_KIND("queue_fail");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    char verb[] = {'f', 0};
    if (pat__op_ok(op) && pat__check_subject(op, "receipt", receipt))
        verb[1] = (char)(pat__hash(receipt) >> 32); /* A receipt is random already. */
    return answer(op, receipt, (pat_str){verb, sizeof verb}, reason);
}

pat_op pat_queue_reject(const pat_queue *queue, pat_str receipt, pat_str reason, bool *was_held) {
    static const pat__op_kind kind = ANSWER_KIND("queue_reject");
    return answer(pat__op_new(&kind, queue, was_held), receipt, PAT__LIT("r"), reason);
}

pat_op pat_queue_give_back(const pat_queue *queue, pat_str receipt, int64_t delay_ms,
                           bool *was_held) {
    static const pat__op_kind kind = ANSWER_KIND("queue_give_back");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    pat__digits digits;
    if (pat__op_ok(op))
        pat__check_range(op, "delay_ms", delay_ms, 0, PAT_MAX_DURATION_MS);
    return answer(op, receipt, PAT__LIT("g"), pat__format_int(&digits, delay_ms));
}
