/* Reading entries: a range, the latest ones, or new ones as they are appended. */
#include "patterns/stream/internal.h"

#include "core/slices.h"

static pat_str key_of(const pat__op *op) {
    return ((const pat_stream *)op->handle)->handle.name;
}

static void add_count(pat__op *op, size_t count) {
    pat__arg_text(op, "COUNT");
    pat__arg_int(op, (int64_t)count);
}

static void read_range(pat__op *op, const pat__replies *replies) {
    if (replies->count > 0)
        pat__read_entries((pat__read_op *)op, replies->at[0], false);
    else
        ((pat_stream_entries *)op->out)->last = ((pat__read_op *)op)->after;
}

pat_op pat_stream_range(const pat_stream *stream, pat_stream_id after, pat_stream_id until,
                        size_t max, pat_stream_entries *out) {
    static const pat__op_kind kind = PAT__READ_OP_KIND("stream_range", pat__read_op, read_range);
    pat__read_op *const self = pat__op_new(&kind, stream, out);
    if (pat__read_op_init(self, after, max) && pat_stream_id_compare(after, until) < 0) {
        pat__send(&self->op, PAT_READS, "XRANGE");
        PAT__KEY(&self->op, stream->handle.name);
        pat__arg_after(&self->op, after);
        pat__arg_id(&self->op, until);
        add_count(&self->op, max);
        pat__merge_equal(&self->op);
    }
    return pat__op_ready(self);
}

static void send_latest(pat__op *op, size_t count) {
    pat__send(op, PAT_READS, "XREVRANGE");
    PAT__KEY(op, key_of(op));
    pat__arg_text(op, "+");
    pat__arg_text(op, "-");
    add_count(op, count);
    pat__merge_equal(op);
}

static void read_latest(pat__op *op, const pat__replies *replies) {
    pat__read_entries((pat__read_op *)op, replies->at[0], true);
}

pat_op pat_stream_latest(const pat_stream *stream, size_t max, pat_stream_entries *out) {
    static const pat__op_kind kind = PAT__READ_OP_KIND("stream_latest", pat__read_op, read_latest);
    pat__read_op *const self = pat__op_new(&kind, stream, out);
    if (pat__read_op_init(self, pat_stream_start(), max))
        send_latest(&self->op, max);
    return pat__op_ready(self);
}

static void send_read(pat__op *op) {
    const pat__read_op *const self = (pat__read_op *)op;
    const int64_t slice_ms = pat__slice_ms(op);
    if (self->group.ptr) {
        pat__send(op, PAT_WRITES, "XREADGROUP GROUP");
        PAT__ARG(op, self->group);
        PAT__ARG(op, self->consumer);
    } else {
        pat__send(op, PAT_READS, "XREAD");
    }
    add_count(op, self->max);
    if (slice_ms > 0) {
        pat__arg_text(op, "BLOCK");
        pat__arg_int(op, slice_ms);
    }
    pat__arg_text(op, "STREAMS");
    PAT__KEY(op, key_of(op));
    if (self->group.ptr)
        pat__arg_text(op, ">");
    else
        pat__arg_id(op, self->after);
    pat__mark_slice(op, slice_ms);
}

static void read_new_entries(pat__op *op, const pat__replies *replies) {
    pat__read_op *const self = (pat__read_op *)op;
    ((pat_stream_entries *)op->out)->last = self->after;
    if (pat__poll_again(op, replies, send_read))
        return;
    /* RESP2 has an array of pairs where RESP3 has a map. */
    const redisReply *const reply = replies->at[0], *rows;
    pat_str key;
    if (pat__reply_unpack(pat__reply_has(reply, 1) ? reply->element[0] : reply, "sa", &key, &rows))
        pat__read_entries(self, rows, false);
    else
        pat__op_unexpected(op);
}

/* Finds the id to follow from. Reading from "$" would skip entries that are appended between two
 * blocking reads. */
static void read_end(pat__op *op, const pat__replies *replies) {
    pat__read_op *const self = (pat__read_op *)op;
    const redisReply *newest;
    pat_str id;
    self->after = pat_stream_start();
    op->step = read_new_entries;
    if (pat__reply_has(replies->at[0], 0) ||
        (pat__reply_unpack(replies->at[0], "a", &newest) && pat__reply_unpack(newest, "s+", &id) &&
         pat_stream_id_parse(id, &self->after)))
        send_read(op);
    else
        pat__op_unexpected(op);
}

pat_op pat_stream_follow(const pat_stream *stream, pat_stream_id after, size_t max, int64_t wait_ms,
                         pat_stream_entries *out) {
    static const pat__op_kind kind =
        PAT__READ_OP_KIND("stream_follow", pat__read_op, read_new_entries);
    pat__read_op *const self = pat__op_new(&kind, stream, out);
    if (!pat__read_op_init(self, after, max) || !pat__check_wait(&self->op, wait_ms))
        return pat__op_ready(self);
    if (pat__id_is_end(after)) {
        self->op.step = read_end;
        send_latest(&self->op, 1);
    } else {
        send_read(&self->op);
    }
    return pat__op_ready(self);
}

pat_op pat_stream_read(const pat_stream *stream, pat_str group, pat_str consumer, size_t max,
                       int64_t wait_ms, pat_stream_entries *out) {
    static const pat__op_kind kind =
        PAT__READ_OP_KIND("stream_read", pat__read_op, read_new_entries);
    pat__read_op *const self = pat__op_new(&kind, stream, out);
    if (!pat__read_op_init(self, pat_stream_start(), max) ||
        !pat__read_op_set_consumer(self, group, consumer) || !pat__check_wait(&self->op, wait_ms))
        return pat__op_ready(self);
    if (wait_ms > 0)
        pat__op_queue_for(&self->op, stream->handle.name, pat__hash(group), read_new_entries);
    send_read(&self->op);
    return pat__op_ready(self);
}
