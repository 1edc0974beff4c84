#include "patterns/list.h"

#include "core/payload.h"
#include "core/rewrite.h"
#include "core/slices.h"

struct pat_list {
    pat__handle handle;
    size_t max_payload;
    bool push_left;
};

pat_list *pat_list_new(const pat_list_options *options, pat_error *err) {
    size_t max_payload;
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_payload(options->max_payload, &max_payload, err))
        return NULL;
    pat_list *const list = pat__handle_exact(sizeof *list, 0, options->name, err);
    if (list) {
        list->max_payload = max_payload;
        list->push_left = options->push_left;
    }
    return list;
}

void pat_list_free(pat_list *list) {
    pat__handle_release(list);
}

void pat_items_clear(pat_items *items) {
    if (!items)
        return;
    pat__free_const(items->items);
    *items = (pat_items){0};
}

static void send_length(pat__op *op, const pat_list *list) {
    pat__send(op, PAT_READS, "LLEN");
    PAT__KEY(op, list->handle.name);
    pat__merge_equal(op);
}

pat_op pat_list_length(const pat_list *list, int64_t *length) {
    static const pat__op_kind kind = {.name = "list_length",
                                      .handle = "list",
                                      .out_size = sizeof *length,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, list, length);
    if (pat__op_ok(op))
        send_length(op, list);
    return pat__op_ready(op);
}

static void begin_push(pat__op *op, const pat_list *list) {
    pat__send(op, PAT_WRITES, list->push_left ? "LPUSH" : "RPUSH");
    PAT__KEY(op, list->handle.name);
}

/* Each push gets the length that the list had after its own item. */
static bool split_lengths(pat__command *const *commands, size_t count, redisReply **reply,
                          redisReply **answers) {
    int64_t length;
    (void)commands;
    if (!pat__reply_int(*reply, &length) || length < (int64_t)count)
        return false;
    for (size_t i = 0; i < count; i++)
        answers[i] = pat__reply_new_int(length - (int64_t)(count - 1 - i));
    return true;
}

static const pat__call_form *merge_pushes(pat__op *call, pat__command *const *commands,
                                          size_t *count) {
    static const pat__call_form form = {.split = split_lengths};
    if (*count == 1)
        return NULL;
    begin_push(call, commands[0]->op->handle);
    for (size_t i = 0; i < *count; i++)
        PAT__ARG(call, pat__item_arg(commands[i], 0));
    return &form;
}

pat_op pat_list_push_all(const pat_list *list, const pat_str *payloads, size_t count,
                         int64_t *length) {
    static const pat__op_kind kind = {
        .name = "list_push", .handle = "list", .out_size = sizeof *length, .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, list, length);
    if (!pat__op_ok(op) || !pat__check_array(op, "payloads", payloads, count))
        return pat__op_ready(op);
    if (count == 0) {
        send_length(op, list);
        return pat__op_ready(op);
    }
    begin_push(op, list);
    if (count == 1) {
        pat__set_rewrite(op, merge_pushes);
        pat__item(op);
    }
    for (size_t i = 0; i < count && pat__check_payload(op, payloads[i], list->max_payload); i++)
        PAT__ARG(op, payloads[i]);
    return pat__op_ready(op);
}

pat_op pat_list_push(const pat_list *list, pat_str payload, int64_t *length) {
    return pat_list_push_all(list, &payload, 1, length);
}

typedef struct {
    pat__op op;
    size_t max;
} pop_op;

static void send_pop(pat__op *op) {
    const pat_list *const list = op->handle;
    const int64_t slice_ms = pat__slice_ms(op);
    pat__send(op, PAT_WRITES, slice_ms > 0 ? "BLMPOP" : "LMPOP");
    if (slice_ms > 0)
        pat__arg_double(op, (double)slice_ms / 1000);
    pat__arg_int(op, 1);
    PAT__KEY(op, list->handle.name);
    pat__arg_text(op, list->push_left ? "RIGHT" : "LEFT");
    pat__arg_text(op, "COUNT");
    pat__arg_int(op, (int64_t)((pop_op *)op)->max);
    pat__mark_slice(op, slice_ms);
}

static void read_items(pat__op *op, const pat__replies *replies) {
    pat_str key;
    const redisReply *popped;
    size_t bytes = 0;
    if (pat__poll_again(op, replies, send_pop))
        return;
    if (!pat__reply_unpack(replies->at[0], "sa", &key, &popped) ||
        !pat__reply_strings(popped, &bytes) || popped->elements > ((pop_op *)op)->max) {
        pat__op_unexpected(op);
        return;
    }
    pat_str *const items = pat__op_alloc_result(op, popped->elements * sizeof *items + bytes);
    if (!items)
        return;
    char *text = (char *)(items + popped->elements);
    for (size_t i = 0; i < popped->elements; i++)
        items[i] = pat__copy_and_advance(&text, pat__string_at(popped, i));
    *(pat_items *)op->out = (pat_items){.items = items, .count = popped->elements};
}

static void clear_items(void *items) {
    pat_items_clear(items);
}

pat_op pat_list_pop(const pat_list *list, size_t max, int64_t wait_ms, pat_items *out) {
    static const pat__op_kind kind = {.name = "list_pop",
                                      .handle = "list",
                                      .size = sizeof(pop_op),
                                      .out_size = sizeof *out,
                                      .step = read_items,
                                      .clear = clear_items};
    pop_op *const self = pat__op_new(&kind, list, out);
    if (pat__op_ok(self) && pat__check_range(&self->op, "max", (int64_t)max, 1, PAT_MAX_BATCH) &&
        pat__check_wait(&self->op, wait_ms)) {
        self->max = max;
        if (wait_ms > 0)
            pat__op_queue_for(&self->op, list->handle.name, 0, read_items);
        send_pop(&self->op);
    }
    return pat__op_ready(self);
}
