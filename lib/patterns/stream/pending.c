/* Pending entries: those that were delivered and are not yet acknowledged. */
#include "patterns/stream/internal.h"

#include "core/rewrite.h"
#include "patterns/stream/claim.lua.h"
#include "patterns/stream/update_pending.lua.h"

/* Long lists of ids are split, since managed services limit the words in a command. */
enum { IDS_PER_COMMAND = 1000 };

static void sum_counts(pat__op *op, const pat__replies *replies) {
    for (size_t i = 0; i < replies->count; i++) {
        int64_t count;
        if (!pat__reply_int(replies->at[i], &count) || count < 0 || count > IDS_PER_COMMAND) {
            pat__op_unexpected(op);
            return;
        }
        *(int64_t *)op->out += count;
    }
}

static void begin_ack(pat__op *op, const pat_stream *stream, pat_str group) {
    pat__send(op, PAT_REPEATABLE, "XACK");
    PAT__KEY(op, stream->handle.name);
    PAT__ARG(op, group);
}

/* The total cannot be shared out, which is why only acks without a result are merged. */
static bool split_acks(pat__command *const *commands, size_t count, redisReply **reply,
                       redisReply **answers) {
    int64_t total;
    (void)commands;
    if (!pat__reply_int(*reply, &total))
        return false;
    for (size_t i = 0; i < count; i++)
        answers[i] = pat__reply_new_int(0);
    return true;
}

static const pat__call_form *merge_acks(pat__op *call, pat__command *const *commands,
                                        size_t *count) {
    enum { GROUP_ARG = 2 };
    static const pat__call_form form = {.split = split_acks};
    if (*count == 1)
        return NULL;
    begin_ack(call, commands[0]->op->handle, pat__shared_arg(commands[0], GROUP_ARG));
    for (size_t i = 0; i < *count; i++)
        PAT__ARG(call, pat__item_arg(commands[i], 0));
    return &form;
}

pat_op pat_stream_ack(const pat_stream *stream, pat_str group, const pat_stream_id *ids,
                      size_t count, int64_t *acked) {
    static const pat__op_kind kind = {
        .name = "stream_ack", .handle = "stream", .out_size = sizeof *acked, .step = sum_counts};
    pat__op *const op = pat__op_new(&kind, stream, acked);
    if (!pat__op_ok(op) || !pat__check_member(op, "group", group) ||
        !pat__check_array(op, "ids", ids, count))
        return pat__op_ready(op);
    begin_ack(op, stream, group);
    if (count == 1 && !acked) {
        pat__set_rewrite(op, merge_acks);
        pat__item(op);
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && i % IDS_PER_COMMAND == 0)
            begin_ack(op, stream, group);
        pat__arg_id(op, ids[i]);
    }
    if (count == 0) /* The command needs an id, and no entry has this one. */
        pat__arg_id(op, pat_stream_start());
    return pat__op_ready(op);
}

typedef struct {
    pat__read_op base;
    pat__claim_options claim;
} claim_op;

static void send_claim(claim_op *self) {
    pat__op *const op = &self->base.op;
    pat__call(op, &claim_lua);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    PAT__ARG(op, self->base.group);
    PAT__ARG(op, self->base.consumer);
    pat__arg_int(op, self->claim.own ? -1 : self->claim.idle_ms);
    pat__arg_id(op, self->base.after);
    pat__arg_int(op, (int64_t)self->base.max);
    for (size_t i = 0; i < self->claim.excluded_count; i++)
        pat__arg_id(op, self->claim.excluded[i]);
}

static void read_claimed(pat__op *op, const pat__replies *replies) {
    claim_op *const self = (claim_op *)op;
    const redisReply *rows;
    pat_str cursor_text;
    pat_stream_id cursor;
    int64_t more;
    if (replies->count == 0) {
        ((pat_stream_entries *)op->out)->last = self->base.after;
    } else if (!pat__reply_unpack(replies->at[0], "asn", &rows, &cursor_text, &more) ||
               !pat_stream_id_parse(cursor_text, &cursor) ||
               (more && pat_stream_id_compare(cursor, self->base.after) <= 0)) {
        pat__op_unexpected(op);
    } else if (rows->elements > 0 || !more) {
        pat__read_entries(&self->base, rows, false);
    } else {
        self->base.after = cursor;
        pat__op_unchanged(op);
        pat__op_progress(op);
        send_claim(self);
    }
}

pat_op pat__stream_claim(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat__claim_options *claim, pat_stream_entries *out) {
    static const pat__op_kind kinds[] = {
        PAT__READ_OP_KIND("stream_claim", claim_op, read_claimed),
        PAT__READ_OP_KIND("stream_recover", claim_op, read_claimed)};
    pat__read_op *const base = pat__op_new(&kinds[claim->own], stream, out);
    if (!pat__read_op_init(base, claim->after, claim->max) ||
        !pat__read_op_set_consumer(base, group, consumer) ||
        !pat__check_range(&base->op, "idle_ms", claim->idle_ms, 0, PAT_MAX_DURATION_MS) ||
        pat__id_is_end(claim->after))
        return pat__op_ready(base);

    claim_op *const self = (claim_op *)base;
    const size_t size = claim->excluded_count * sizeof *claim->excluded;
    void *const excluded = size > 0 ? pat__op_alloc(&base->op, size) : NULL;
    self->claim = *claim;
    self->claim.excluded = excluded ? memcpy(excluded, claim->excluded, size) : NULL;
    self->claim.excluded_count = excluded ? claim->excluded_count : 0;
    send_claim(self);
    return pat__op_ready(self);
}

pat_op pat_stream_recover(const pat_stream *stream, pat_str group, pat_str consumer,
                          pat_stream_id after, size_t max, pat_stream_entries *out) {
    const pat__claim_options claim = {.own = true, .after = after, .max = max};
    return pat__stream_claim(stream, group, consumer, &claim, out);
}

pat_op pat_stream_claim(const pat_stream *stream, pat_str group, pat_str consumer, int64_t idle_ms,
                        pat_stream_id after, size_t max, pat_stream_entries *out) {
    const pat__claim_options claim = {.idle_ms = idle_ms, .after = after, .max = max};
    return pat__stream_claim(stream, group, consumer, &claim, out);
}

static void begin_update(pat__op *op, pat_str group, pat_str consumer) {
    pat__call(op, &update_pending_lua);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    PAT__ARG(op, group);
    PAT__ARG(op, consumer);
}

static pat__op *new_update_op(const pat_stream *stream, pat_str group, pat_str consumer,
                              int64_t *held) {
    static const pat__op_kind kind = {
        .name = "stream_extend", .handle = "stream", .out_size = sizeof *held, .step = sum_counts};
    pat__op *const op = pat__op_new(&kind, stream, held);
    if (pat__op_ok(op) && pat__check_member(op, "group", group) &&
        pat__check_member(op, "consumer", consumer))
        begin_update(op, group, consumer);
    return op;
}

static void add_update(pat__op *op, pat_str group, pat_str consumer, size_t index,
                       pat__pending_update update) {
    if (index > 0 && index % IDS_PER_COMMAND == 0)
        begin_update(op, group, consumer);
    pat__arg_id(op, update.id);
    pat__arg_int(op, update.idle_ms);
    pat__arg_int(op, update.deliveries);
}

pat_op pat__stream_update_pending(const pat_stream *stream, pat_str group, pat_str consumer,
                                  const pat__pending_update *updates, size_t count) {
    pat__op *const op = new_update_op(stream, group, consumer, NULL);
    for (size_t i = 0; pat__op_ok(op) && i < count; i++)
        add_update(op, group, consumer, i, updates[i]);
    return pat__op_ready(op);
}

pat_op pat_stream_extend(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat_stream_id *ids, size_t count, int64_t *held) {
    pat__op *const op = new_update_op(stream, group, consumer, held);
    if (pat__op_ok(op) && pat__check_array(op, "ids", ids, count))
        for (size_t i = 0; i < count; i++)
            add_update(op, group, consumer, i, (pat__pending_update){ids[i], 0, PAT_OFF});
    return pat__op_ready(op);
}
