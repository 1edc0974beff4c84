/* Results that hold entries. Each is one allocation: the entries, their fields, and the text. */
#include "patterns/stream/internal.h"

void pat_stream_entries_clear(pat_stream_entries *entries) {
    if (!entries)
        return;
    pat__free_const(entries->entries);
    *entries = (pat_stream_entries){0};
}

void pat__clear_entries(void *entries) {
    pat_stream_entries_clear(entries);
}

pat_str pat_stream_field(const pat_stream_entry *entry, const char *name) {
    for (size_t i = 0; entry && name && i < entry->field_count; i++)
        if (pat__equal(entry->fields[i].name, pat_cstr(name)))
            return entry->fields[i].value;
    return (pat_str){NULL, 0};
}

bool pat__read_op_init(pat__read_op *self, pat_stream_id after, size_t max) {
    if (!pat__op_ok(self))
        return false;
    self->after = after;
    self->max = max;
    return pat__check_range(&self->op, "max", (int64_t)max, 1, PAT_MAX_BATCH);
}

bool pat__read_op_set_consumer(pat__read_op *self, pat_str group, pat_str consumer) {
    if (!pat__op_ok(self) || !pat__check_member(&self->op, "group", group) ||
        !pat__check_member(&self->op, "consumer", consumer))
        return false;
    self->group = pat__op_copy(&self->op, &group, 1);
    self->consumer = pat__op_copy(&self->op, &consumer, 1);
    return pat__op_ok(self);
}

static bool read_head(const redisReply *row, pat_stream_entry *entry) {
    if (!pat__reply_is_array(row) || row->elements < 2 ||
        !pat__reply_id(row->element[0], &entry->id))
        return false;
    entry->lost = pat__reply_is_nil(row->element[1]);
    return row->elements == 2 ||
           (pat__reply_int(row->element[2], &entry->deliveries) && entry->deliveries >= 0);
}

static bool measure(const redisReply *rows, size_t *field_count, size_t *bytes) {
    for (size_t i = 0; i < rows->elements; i++) {
        pat_stream_entry entry;
        if (!read_head(rows->element[i], &entry))
            return false;
        const redisReply *const words = rows->element[i]->element[1];
        if (entry.lost)
            continue;
        if (!pat__reply_strings(words, bytes) || words->elements % 2 != 0)
            return false;
        *field_count += words->elements / 2;
    }
    return true;
}

static void copy_fields(const redisReply *words, pat_field *fields, char **text) {
    for (size_t i = 0; i < words->elements / 2; i++) {
        fields[i].name = pat__copy_and_advance(text, pat__string_at(words, 2 * i));
        fields[i].value = pat__copy_and_advance(text, pat__string_at(words, 2 * i + 1));
    }
}

void pat__read_entries(pat__read_op *self, const redisReply *rows, bool newest_first) {
    const pat_stream *const stream = self->op.handle;
    pat_stream_entries *const out = self->op.out;
    size_t field_count = 0, bytes = 0;
    if (!pat__reply_is_array(rows) || rows->elements > self->max ||
        !measure(rows, &field_count, &bytes)) {
        pat__op_unexpected(&self->op);
        return;
    }
    const size_t count = rows->elements;
    out->last = self->after;
    if (count == 0)
        return;
    pat_stream_entry *const entries = pat__op_alloc_result(
        &self->op, count * sizeof *entries + field_count * sizeof(pat_field) + bytes);
    if (!entries)
        return;

    pat_field *fields = (pat_field *)(entries + count);
    char *text = (char *)(fields + field_count);
    for (size_t i = 0; i < count; i++) {
        const redisReply *const row = rows->element[newest_first ? count - 1 - i : i];
        pat_stream_entry *const entry = &entries[i];
        *entry = (pat_stream_entry){.deliveries = self->group.ptr != NULL};
        read_head(row, entry);
        if (entry->lost)
            continue;
        copy_fields(row->element[1], fields, &text);
        entry->fields = fields;
        entry->field_count = row->element[1]->elements / 2;
        entry->payload = pat_stream_field(entry, stream->payload_field.ptr);
        fields += entry->field_count;
    }
    *out = (pat_stream_entries){.entries = entries, .count = count, .last = entries[count - 1].id};
}
