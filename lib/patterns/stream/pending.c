/* Entries that were delivered and are not yet done. */
#include "patterns/stream/internal.h"

#include "patterns/stream/claim.lua.h"
#include "patterns/stream/update_pending.lua.h"

pat_op pat_stream_ack(const pat_stream *stream, pat_str group, const pat_stream_id *ids,
                      size_t count, int64_t *acked) {
    static const pat__op_kind kind = {.name = "stream_ack",
                                      .handle = "stream",
                                      .out_size = sizeof *acked,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, stream, acked);
    if (pat__op_ok(op) && pat__check_member(op, "group", group) &&
        pat__check_array(op, "ids", ids, count)) {
        pat__send(op, PAT_REPEATABLE, "XACK");
        PAT__KEY(op, stream->handle.name);
        PAT__ARG(op, group);
        for (size_t i = 0; i < count; i++)
            pat__arg_id(op, ids[i]);
        if (count == 0) /* The command needs an id, and no entry has this one. */
            pat__arg_id(op, pat_stream_start());
    }
    return pat__op_ready(op);
}

typedef struct {
    pat__read_op read;
    pat__claim_options claim;
} claim_op;

static void send_claim(claim_op *self) {
    pat__op *const op = &self->read.op;
    pat__call(op, &claim_lua);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    PAT__ARG(op, self->read.group);
    PAT__ARG(op, self->read.consumer);
    pat__arg_int(op, self->claim.own ? -1 : self->claim.idle_ms);
    pat__arg_id(op, self->read.after);
    pat__arg_int(op, (int64_t)self->read.max);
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
        ((pat_stream_entries *)op->out)->last = self->read.after;
    } else if (!pat__reply_unpack(replies->at[0], "asn", &rows, &cursor_text, &more) ||
               !pat_stream_id_parse(cursor_text, &cursor) ||
               (more && pat_stream_id_compare(cursor, self->read.after) <= 0)) {
        pat__op_unexpected(op);
    } else if (rows->elements > 0 || !more) {
        pat__read_entries(&self->read, rows, false);
    } else {
        self->read.after = cursor;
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
    pat__read_op *const read = pat__op_new(&kinds[claim->own], stream, out);
    if (!pat__read_op_init(read, claim->after, claim->max) ||
        !pat__read_op_set_consumer(read, group, consumer) ||
        !pat__check_range(&read->op, "idle_ms", claim->idle_ms, 0, PAT_MAX_DURATION_MS) ||
        pat__id_is_end(claim->after))
        return pat__op_ready(read);

    claim_op *const self = (claim_op *)read;
    const size_t size = claim->excluded_count * sizeof *claim->excluded;
    void *const excluded = size > 0 ? pat__op_alloc(&read->op, size) : NULL;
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

static pat__op *begin_update(const pat_stream *stream, pat_str group, pat_str consumer,
                             int64_t *held) {
    static const pat__op_kind kind = {.name = "stream_extend",
                                      .handle = "stream",
                                      .out_size = sizeof *held,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, stream, held);
    if (pat__op_ok(op) && pat__check_member(op, "group", group) &&
        pat__check_member(op, "consumer", consumer)) {
        pat__call(op, &update_pending_lua);
        PAT__KEY(op, stream->handle.name);
        PAT__ARG(op, group);
        PAT__ARG(op, consumer);
    }
    return op;
}

static void add_update(pat__op *op, pat__pending_update update) {
    pat__arg_id(op, update.id);
    pat__arg_int(op, update.idle_ms);
    pat__arg_int(op, update.deliveries);
}

pat_op pat__stream_update_pending(const pat_stream *stream, pat_str group, pat_str consumer,
                                  const pat__pending_update *updates, size_t count) {
    pat__op *const op = begin_update(stream, group, consumer, NULL);
    for (size_t i = 0; pat__op_ok(op) && i < count; i++)
        add_update(op, updates[i]);
    return pat__op_ready(op);
}

pat_op pat_stream_extend(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat_stream_id *ids, size_t count, int64_t *held) {
    pat__op *const op = begin_update(stream, group, consumer, held);
    if (pat__op_ok(op) && pat__check_array(op, "ids", ids, count))
        for (size_t i = 0; i < count; i++)
            add_update(op, (pat__pending_update){ids[i], 0, PAT_OFF});
    return pat__op_ready(op);
}
