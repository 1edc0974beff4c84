/* The operations that take a receipt. settle.lua lists the letters of their actions. */
#include "patterns/queue/internal.h"

#include "core/number.h"
#include "core/rewrite.h"
#include "patterns/queue/ack.lua.h"
#include "patterns/queue/settle.lua.h"

#define SETTLE_KIND(operation) \
    { .name = (operation), .handle = "queue", .out_size = sizeof(bool), .step = pat__step_flag }

enum { ID_ARG, REQUEST_ARG, ACK_REQUEST_SIZE = 1 + PAT__LEASE_TOKEN_LENGTH };

static bool split_acks(pat__command *const *commands, size_t count, redisReply **reply,
                       redisReply **answers) {
    const redisReply *const stale = *reply;
    size_t next = 0;
    if (!pat__reply_is_array(stale))
        return false;
    if (stale->elements == 1 && pat__reply_is_array(stale->element[0]))
        return pat__split_batch(commands, count, &stale->element[0], answers);
    const redisReply *const last = stale->elements > 0 ? stale->element[stale->elements - 1] : NULL;
    const bool refused = last && pat__reply_is_error(last);
    for (size_t i = 0; i < count; i++) {
        int64_t item;
        const bool is_stale = next < stale->elements &&
                              pat__reply_int(stale->element[next], &item) && item == (int64_t)i + 1;
        next += is_stale;
        answers[i] = refused && !is_stale ? pat__reply_copy(last) : pat__reply_new_int(!is_stale);
    }
    return next + refused == stale->elements;
}

/* Sends ack.lua if all the commands acknowledge different jobs of one reserve. */
static const pat__call_form *merge_acks(pat__op *call, pat__command *const *commands,
                                        size_t *count) {
    static const pat__call_form form = {.split = split_acks};
    const pat_str request = pat__item_arg(commands[0], REQUEST_ARG);
    uint8_t job_of[PAT__MAX_GROUP];
    if (request.len != ACK_REQUEST_SIZE)
        return NULL;
    for (size_t i = 1; i < *count; i++)
        if (!pat__equal(pat__item_arg(commands[i], REQUEST_ARG), request))
            return NULL;
    if (pat__classify_items(commands, *count, job_of) != *count)
        return NULL;
    pat__queue_call(call, commands[0]->op->handle, &ack_lua, PAT__JOB_KEYS);
    PAT__ARG(call, request);
    for (size_t i = 0; i < *count; i++)
        PAT__ARG(call, pat__item_arg(commands[i], ID_ARG));
    return &form;
}

static pat_op settle(pat__op *op, pat_str receipt, pat_str action, pat_str detail) {
    if (pat__op_ok(op) && pat__check_subject(op, "receipt", receipt)) {
        const pat_queue *const queue = op->handle;
        pat__queue_call(op, op->handle, &settle_lua,
                        queue->keeps_done ? PAT__RESULT_KEYS : PAT__JOB_KEYS);
        pat__set_rewrite(op, merge_acks);
        pat__queue_arg_settings(op, queue);
        pat__item(op);
        /* Text that is too short to be a receipt is replaced by one that matches no job. */
        const pat_str whole =
            receipt.len < PAT__LEASE_TOKEN_LENGTH ? PAT__LIT("............") : receipt;
        PAT__ARG(op, pat__skip(whole, PAT__LEASE_TOKEN_LENGTH));
        PAT__ARG(op, PAT__LIT("l"), (pat_str){whole.ptr, PAT__LEASE_TOKEN_LENGTH}, action, detail);
    }
    return pat__op_ready(op);
}

static pat_op finish(pat__op *op, pat_str receipt, pat_str result) {
    const bool keeps = pat__op_ok(op) && ((const pat_queue *)op->handle)->keeps_done;
    return settle(op, receipt, pat_cstr(keeps ? "c" : ""), keeps ? result : PAT__LIT(""));
}

pat_op pat_queue_ack(const pat_queue *queue, pat_str receipt, bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_ack");
    return finish(pat__op_new(&kind, queue, was_held), receipt, PAT__LIT(""));
}

bool pat__check_result(const pat_queue *queue, pat_str result, pat_error *err) {
    if (!result.ptr && result.len > 0)
        return pat__error(err, PAT_EINVAL, "result is NULL, but has a length");
    return result.len <= queue->max_payload ||
           pat__error(err, PAT_EINVAL,
                      "the result has %zu bytes; the limit is %zu, so leave a reference to it or "
                      "raise max_payload",
                      result.len, queue->max_payload);
}

pat_op pat_queue_complete(const pat_queue *queue, pat_str receipt, pat_str result, bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_complete");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    pat_error error;
    if (pat__op_ok(op) && !pat__check_result(queue, result, &error))
        pat__op_fail_as(op, &error);
    return finish(op, receipt, result);
}

pat_op pat_queue_extend(const pat_queue *queue, pat_str receipt, bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_extend");
    return settle(pat__op_new(&kind, queue, was_held), receipt, PAT__LIT("e"), PAT__LIT(""));
}

pat_op pat_queue_fail(const pat_queue *queue, pat_str receipt, pat_str reason, bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_fail");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    char action[] = {'f', 0};
    if (pat__op_ok(op) && pat__check_subject(op, "receipt", receipt) &&
        pat__check_subject(op, "reason", reason))
        action[1] = (char)(pat__hash(receipt) >> 32); /* The jitter. A receipt is random. */
    return settle(op, receipt, (pat_str){action, sizeof action}, reason);
}

pat_op pat_queue_reject(const pat_queue *queue, pat_str receipt, pat_str reason, bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_reject");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    if (pat__op_ok(op))
        pat__check_subject(op, "reason", reason);
    return settle(op, receipt, PAT__LIT("r"), reason);
}

pat_op pat_queue_give_back(const pat_queue *queue, pat_str receipt, int64_t delay_ms,
                           bool *was_held) {
    static const pat__op_kind kind = SETTLE_KIND("queue_give_back");
    pat__op *const op = pat__op_new(&kind, queue, was_held);
    pat__digits digits;
    if (pat__op_ok(op))
        pat__check_range(op, "delay_ms", delay_ms, 0, PAT_MAX_DURATION_MS);
    return settle(op, receipt, PAT__LIT("g"), pat__format_int(&digits, delay_ms));
}
