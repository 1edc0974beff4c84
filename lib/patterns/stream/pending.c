/* Entries that were delivered and are not yet done. */
#include "patterns/stream/log.h"

#include "patterns/stream/claim.lua.h"
#include "patterns/stream/mark.lua.h"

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
    pat__reading reading;
    pat__claim claim;
} claiming;

static void ask_to_claim(claiming *self) {
    pat__op *const op = &self->reading.op;
    pat__call(op, &claim_lua);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    PAT__ARG(op, self->reading.group);
    PAT__ARG(op, self->reading.consumer);
    pat__arg_int(op, self->claim.own ? -1 : self->claim.idle_ms);
    pat__arg_id(op, self->reading.after);
    pat__arg_int(op, (int64_t)self->reading.max);
    for (size_t i = 0; i < self->claim.spared_count; i++)
        pat__arg_id(op, self->claim.spared[i]);
}

static void read_claimed(pat__op *op, const pat__replies *replies) {
    claiming *const self = (claiming *)op;
    const redisReply *rows;
    pat_str cursor_text;
    pat_stream_id cursor;
    int64_t more;
    if (replies->count == 0) {
        ((pat_stream_entries *)op->out)->last = self->reading.after;
    } else if (!pat__reply_unpack(replies->at[0], "asn", &rows, &cursor_text, &more) ||
               !pat_stream_id_parse(cursor_text, &cursor) ||
               (more && pat_stream_id_compare(cursor, self->reading.after) <= 0)) {
        pat__op_unexpected(op);
    } else if (rows->elements > 0 || !more) {
        pat__take_entries(&self->reading, rows, false);
    } else {
        self->reading.after = cursor;
        pat__op_unchanged(op);
        pat__op_progress(op);
        ask_to_claim(self);
    }
}

pat_op pat__stream_claim(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat__claim *claim, pat_stream_entries *out) {
    static const pat__op_kind kinds[] = {
        PAT__READING_KIND("stream_claim", claiming, read_claimed),
        PAT__READING_KIND("stream_recover", claiming, read_claimed)};
    pat__reading *const reading = pat__op_new(&kinds[claim->own], stream, out);
    if (!pat__reading_begin(reading, claim->after, claim->max) ||
        !pat__reading_as(reading, group, consumer) ||
        !pat__check_range(&reading->op, "idle_ms", claim->idle_ms, 0, PAT_MAX_DURATION_MS) ||
        pat__id_is_end(claim->after))
        return pat__op_ready(reading);

    claiming *const self = (claiming *)reading;
    const size_t size = claim->spared_count * sizeof *claim->spared;
    void *const spared = size > 0 ? pat__op_alloc(&reading->op, size) : NULL;
    self->claim = *claim;
    self->claim.spared = spared ? memcpy(spared, claim->spared, size) : NULL;
    self->claim.spared_count = spared ? claim->spared_count : 0;
    ask_to_claim(self);
    return pat__op_ready(self);
}

pat_op pat_stream_recover(const pat_stream *stream, pat_str group, pat_str consumer,
                          pat_stream_id after, size_t max, pat_stream_entries *out) {
    const pat__claim claim = {.own = true, .after = after, .max = max};
    return pat__stream_claim(stream, group, consumer, &claim, out);
}

pat_op pat_stream_claim(const pat_stream *stream, pat_str group, pat_str consumer, int64_t idle_ms,
                        pat_stream_id after, size_t max, pat_stream_entries *out) {
    const pat__claim claim = {.idle_ms = idle_ms, .after = after, .max = max};
    return pat__stream_claim(stream, group, consumer, &claim, out);
}

static pat__op *begin_marking(const pat_stream *stream, pat_str group, pat_str consumer,
                              int64_t *held) {
    static const pat__op_kind kind = {.name = "stream_extend",
                                      .handle = "stream",
                                      .out_size = sizeof *held,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, stream, held);
    if (pat__op_ok(op) && pat__check_member(op, "group", group) &&
        pat__check_member(op, "consumer", consumer)) {
        pat__call(op, &mark_lua);
        PAT__KEY(op, stream->handle.name);
        PAT__ARG(op, group);
        PAT__ARG(op, consumer);
    }
    return op;
}

static void add_mark(pat__op *op, pat__mark mark) {
    pat__arg_id(op, mark.id);
    pat__arg_int(op, mark.idle_ms);
    pat__arg_int(op, mark.deliveries);
}

pat_op pat__stream_mark(const pat_stream *stream, pat_str group, pat_str consumer,
                        const pat__mark *marks, size_t count) {
    pat__op *const op = begin_marking(stream, group, consumer, NULL);
    for (size_t i = 0; pat__op_ok(op) && i < count; i++)
        add_mark(op, marks[i]);
    return pat__op_ready(op);
}

pat_op pat_stream_extend(const pat_stream *stream, pat_str group, pat_str consumer,
                         const pat_stream_id *ids, size_t count, int64_t *held) {
    pat__op *const op = begin_marking(stream, group, consumer, held);
    if (pat__op_ok(op) && pat__check_array(op, "ids", ids, count))
        for (size_t i = 0; i < count; i++)
            add_mark(op, (pat__mark){ids[i], 0, PAT_OFF});
    return pat__op_ready(op);
}
