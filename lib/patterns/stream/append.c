/* Appending entries, and moving one to a dead-letter stream. */
#include "patterns/stream/internal.h"

#include "core/payload.h"

static void begin_append(pat__op *op, const pat_stream *stream) {
    pat__send(op, PAT_WRITES, "XADD");
    PAT__KEY(op, stream->handle.name);
    if (stream->max_length > 0) {
        pat__arg_text(op, "MAXLEN");
        pat__arg_text(op, stream->approximate ? "~" : "=");
        pat__arg_int(op, stream->max_length);
    }
    pat__arg_text(op, "*");
}

/* Returns the bytes in the names and values. */
static size_t add_fields(pat__op *op, const pat_field *fields, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!pat__check_bytes(op, "a field's name", fields[i].name, PAT_MAX_VALUE) ||
            !pat__check_bytes(op, "a field's value", fields[i].value, PAT_MAX_VALUE))
            break;
        PAT__ARG(op, fields[i].name);
        PAT__ARG(op, fields[i].value);
        size += fields[i].name.len + fields[i].value.len;
    }
    return size;
}

static void read_id(pat__op *op, const pat__replies *replies) {
    if (!pat__reply_id(replies->at[0], op->out))
        pat__op_unexpected(op);
}

static const pat__op_kind append_kind = {.name = "stream_append",
                                         .handle = "stream",
                                         .out_size = sizeof(pat_stream_id),
                                         .step = read_id};

pat_op pat_stream_append(const pat_stream *stream, pat_str payload, pat_stream_id *id) {
    pat__op *const op = pat__op_new(&append_kind, stream, id);
    if (pat__op_ok(op) && pat__check_payload(op, payload, stream->max_payload)) {
        begin_append(op, stream);
        PAT__ARG(op, stream->payload_field);
        PAT__ARG(op, payload);
    }
    return pat__op_ready(op);
}

pat_op pat_stream_append_fields(const pat_stream *stream, const pat_field *fields, size_t count,
                                pat_stream_id *id) {
    pat__op *const op = pat__op_new(&append_kind, stream, id);
    if (pat__op_ok(op) && pat__check_array(op, "fields", fields, count) &&
        pat__check_range(op, "the number of fields", (int64_t)count, 1, PAT_MAX_BATCH)) {
        begin_append(op, stream);
        pat__check_payload_size(op, add_fields(op, fields, count), stream->max_payload);
    }
    return pat__op_ready(op);
}

typedef struct {
    pat__op op;
    pat_str group;
    pat_stream_id id;
} bury_op;

/* A step of its own, because the two streams may be on different nodes. */
static void ack_original(pat__op *op, const pat__replies *replies) {
    const bury_op *const self = (bury_op *)op;
    const pat_stream *const stream = op->handle;
    pat_stream_id copy;
    if (!pat__reply_id(replies->at[0], &copy)) {
        pat__op_unexpected(op);
        return;
    }
    pat__send(op, PAT_REPEATABLE, "XACK");
    PAT__KEY(op, stream->handle.name);
    PAT__ARG(op, self->group);
    pat__arg_id(op, self->id);
    op->step = pat__step_count;
}

pat_op pat_stream_bury(const pat_stream *stream, pat_str group, const pat_stream_entry *entry,
                       const pat_stream *dead, pat_str reason) {
    static const pat__op_kind kind = {
        .name = "stream_bury", .handle = "stream", .size = sizeof(bury_op), .step = ack_original};
    pat__op *const op = pat__op_new(&kind, stream, NULL);
    if (!pat__op_ok(op) || !pat__check_member(op, "group", group) ||
        !pat__check_given(op, "entry", entry) || !pat__check_given(op, "dead", dead) ||
        !pat__check_subject(op, "reason", reason) ||
        (entry->field_count > 0 && !pat__check_given(op, "the entry's fields", entry->fields)))
        return pat__op_ready(op);
    if (pat__equal(dead->handle.name, stream->handle.name))
        pat__op_fail(op, PAT_EINVAL, "dead is the stream itself; give it another name");

    ((bury_op *)op)->group = pat__op_copy(op, &group, 1);
    ((bury_op *)op)->id = entry->id;
    begin_append(op, dead);
    add_fields(op, entry->fields, entry->field_count);
    pat__arg_text(op, "dead:id");
    pat__arg_id(op, entry->id);
    pat__arg_text(op, "dead:group");
    PAT__ARG(op, group);
    pat__arg_text(op, "dead:deliveries");
    pat__arg_int(op, entry->deliveries);
    pat__arg_text(op, "dead:reason");
    PAT__ARG(op, reason);
    return pat__op_ready(op);
}
