/* Adding a job. */
#include "patterns/queue/internal.h"

#include "core/number.h"
#include "core/payload.h"
#include "core/rewrite.h"
#include "core/token.h"
#include "patterns/queue/push.lua.h"
#include "patterns/queue/push_plain.lua.h"
#include "patterns/queue/replace.lua.h"

enum { ID_BYTES = 15, ORDER_SIZE = 16 };
enum { ADDED = 1, REPLACED }; /* Replies. */
enum { ID_ARG, PAYLOAD_ARG, REQUEST_ARG };

typedef struct {
    pat__op op;
    char id[sizeof((pat_pushed *)0)->id];
    bool is_plain; /* It has no options, except perhaps an order key. */
} push_op;

static void read_added(pat__op *op, const pat__replies *replies) {
    pat_pushed *const out = op->out;
    int64_t reply;
    if (!pat__reply_int(replies->at[0], &reply)) {
        pat__op_unexpected(op);
        return;
    }
    out->added = reply == ADDED;
    out->replaced = reply == REPLACED;
}

static void report_id(pat__op *op) {
    const push_op *const self = (push_op *)op;
    if (op->status == PAT_OK || op->status == PAT_EINDOUBT)
        memcpy(((pat_pushed *)op->out)->id, self->id, sizeof self->id);
}

static bool check_options(pat__op *op, const pat_push_options *options) {
    pat_error error;
    return (PAT__GROWN_OPTIONS_GIVEN(options, &error) || pat__op_fail_as(op, &error)) &&
           pat__check_job_id(op, options->id) &&
           pat__check_range(op, "delay_ms", options->delay_ms, 0, PAT_MAX_DURATION_MS) &&
           pat__check_priority(op, options->priority) &&
           pat__check_subject(op, "order_key", options->order_key) &&
           (!options->replace || options->id.len > 0 ||
            pat__op_fail(op, PAT_EINVAL, "replace needs an id, which names the job to replace"));
}

static bool split_plain(pat__command *const *commands, size_t count, redisReply **reply,
                        redisReply **answers) {
    (void)commands;
    if ((*reply)->type != REDIS_REPLY_INTEGER)
        return false;
    for (size_t i = 0; i < count; i++)
        answers[i] = pat__reply_new_int(ADDED);
    return true;
}

/* Sends push_plain.lua if all the pushes are plain. One that is sent again must also look among the
 * finished jobs. */
static const pat__call_form *merge_plain(pat__op *call, pat__command *const *commands,
                                         size_t *count) {
    static const pat__call_form form = {.split = split_plain};
    for (size_t i = 0; i < *count; i++)
        if (!((const push_op *)commands[i]->op)->is_plain || commands[i]->in_doubt)
            return NULL;
    const bool ordered = commands[0]->script == &push_lua[true]; /* They share a script. */
    pat__queue_call(call, commands[0]->op->handle, &push_plain_lua[ordered], PAT__JOB_KEYS);
    for (size_t i = 0; i < *count; i++) {
        PAT__ARG(call, pat__item_arg(commands[i], ID_ARG));
        PAT__ARG(call, pat__item_arg(commands[i], PAYLOAD_ARG));
    }
    for (size_t i = 0; ordered && i < *count; i++)
        PAT__ARG(call, (pat_str){pat__item_arg(commands[i], REQUEST_ARG).ptr, ORDER_SIZE});
    return &form;
}

/* The digest of an order key, or nothing if there is none. */
static pat_str order_of(pat_str order_key, unsigned char digest[PAT__DIGEST_SIZE]) {
    if (order_key.len == 0)
        return PAT__LIT("");
    pat__digest(digest, &order_key, 1);
    return (pat_str){(const char *)digest, ORDER_SIZE};
}

static void send_push(push_op *self, pat_str payload, const pat_push_options *options) {
    pat__op *const op = &self->op;
    unsigned char random[ID_BYTES], digest[PAT__DIGEST_SIZE];
    char text[PAT__BASE64_LENGTH(ID_BYTES)], head[PAT__RECORD_HEAD_SIZE];
    pat__digits digits;
    if (!pat__random(op, random, sizeof random))
        return;
    random[0] &= 0x7f; /* So an id starts with a letter, and is never taken for a CLI option. */
    const pat_str generated = pat__base64(text, random, sizeof random);
    const pat_str id = options->id.len > 0 ? options->id : generated;
    const pat_str order = order_of(options->order_key, digest);
    const pat_str delay =
        options->delay_ms > 0 ? pat__format_int(&digits, options->delay_ms) : PAT__LIT("");
    self->is_plain = options->id.len + delay.len == 0 && options->priority == 0;
    pat__write_record_head(head, payload.len, options, self->is_plain ? "--------" : text);
    memcpy(self->id, id.ptr, id.len);
    pat__queue_call(op, op->handle, options->replace ? &replace_lua : &push_lua[order.len > 0],
                    PAT__RESULT_KEYS);
    if (!options->replace) {
        pat__set_rewrite(op, merge_plain);
        pat__item(op);
    }
    PAT__ARG(op, id);
    PAT__ARG(op, payload);
    if (options->replace) {
        PAT__ARG(op, (pat_str){head, sizeof head}, delay);
        PAT__ARG(op, order);
    } else {
        PAT__ARG(op, order, (pat_str){head, sizeof head}, delay);
    }
}

pat_op pat_queue_push(const pat_queue *queue, pat_str payload, const pat_push_options *options,
                      pat_pushed *out) {
    static const pat__op_kind kind = {.name = "queue_push",
                                      .handle = "queue",
                                      .size = sizeof(push_op),
                                      .out_size = sizeof *out,
                                      .step = read_added,
                                      .end = report_id};
    static const pat_push_options defaults;
    push_op *const self = pat__op_new(&kind, queue, out);
    if (pat__op_ok(self) && pat__check_payload(&self->op, payload, queue->max_payload) &&
        (!options || check_options(&self->op, options)))
        send_push(self, payload, options ? options : &defaults);
    return pat__op_ready(self);
}
