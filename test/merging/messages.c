/* Lists and streams. */
#include "family.h"

#include <inttypes.h>

/* The first two are one key. */
static const pat_list_options list_variants[] = {
    {.name = "inbox"}, {.name = "inbox", .push_left = true}, {.name = "spool"}, {.name = "inboxZ"}};

static pat_list *list_handles[COUNT_OF(list_variants)];

static void open_lists(void) {
    for (size_t i = 0; i < COUNT_OF(list_handles); i++)
        list_handles[i] = MUST_MAKE(pat_list_new, &list_variants[i]);
}

static void close_lists(void) {
    for (size_t i = 0; i < COUNT_OF(list_handles); i++)
        pat_list_free(list_handles[i]);
}

static void as_items(void *result, record *out) {
    pat_items *const it = result;
    for (size_t i = 0; i < it->count; i++)
        note(out, "%s ", it->items[i].ptr);
    pat_items_clear(it);
}

static pat_op draw_list(rng *random, call *self) {
    const pat_list *const list =
        rng_chance(random, 50) ? list_handles[0] : PICK(random, list_handles);
    const pat_str item = any_member(random), items[] = {item, any_member(random)};
    switch (rng_between(random, 0, 9)) {
    case 0:
        return CALL(self, int64_t, as_number, list_length(list, out));
    case 1:
    case 2:
        return CALL(self, pat_items, as_items, list_pop(list, 4, 0, out));
    case 3:
        return CALL(self, int64_t, as_number, list_push_all(list, items, 2, out));
    case 4:
        return CALL(self, bool, as_nothing, list_push(list, item, NULL));
    default:
        return CALL(self, int64_t, as_number, list_push(list, item, out));
    }
}

const family lists = {"lists", open_lists, close_lists, NULL, draw_list, NULL};

enum { STREAM_KEYS = 2, PENDING = 16 };

/* Handle i is on key i % STREAM_KEYS. */
static const pat_stream_options stream_variants[] = {
    {.name = "timed-log"}, {.name = "timed-logZ"}, {.name = "timed-log", .max_length = 20}};

static pat_stream *stream_handles[COUNT_OF(stream_variants)];
static pat_stream_id pending[STREAM_KEYS][PENDING];

static void open_streams(void) {
    for (size_t i = 0; i < COUNT_OF(stream_handles); i++)
        stream_handles[i] = MUST_MAKE(pat_stream_new, &stream_variants[i]);
}

static void close_streams(void) {
    for (size_t i = 0; i < COUNT_OF(stream_handles); i++)
        pat_stream_free(stream_handles[i]);
}

/* Two groups each have the same entries pending. */
static void fill_streams(void) {
    for (size_t key = 0; key < STREAM_KEYS; key++) {
        const pat_stream *const stream = stream_handles[key];
        pat_op appends[PENDING];
        for (size_t i = 0; i < PENDING; i++)
            appends[i] = stream_append(stream, S("old"), &pending[key][i]);
        RUN_ALL_OK(db, appends, PENDING);
        for (size_t group = 0; group < 2; group++) {
            RUN_OK(db, stream_create_group(stream, subject_at(group), pat_stream_start(), NULL));
            RUN_OK(db, stream_read(stream, subject_at(group), S("ann"), PENDING, 0, NULL));
        }
    }
}

static void as_entries(void *result, record *out) {
    pat_stream_entries *const it = result;
    for (const pat_stream_entry *entry = it->entries;
         it->count > 0 && entry < it->entries + it->count; entry++)
        note(out, "%s %" PRId64 ", ", entry->lost ? "lost" : entry->payload.ptr, entry->deliveries);
    pat_stream_entries_clear(it);
}

static void as_info(void *result, record *out) {
    pat_stream_info *const it = result;
    note(out, "%" PRId64 " entries", it->length);
    for (size_t i = 0; i < it->group_count; i++)
        note(out, ", %s has %" PRId64 " pending", it->groups[i].name.ptr, it->groups[i].pending);
    pat_stream_info_clear(it);
}

/* The group is sometimes missing. */
static pat_op draw_stream(rng *random, call *self) {
    const size_t index = rng_chance(random, 60) ? 0 : (size_t)rng_between(random, 1, 2);
    const pat_stream *const stream = stream_handles[index];
    const pat_str group = any_subject(random), word = any_member(random);
    const pat_stream_id first = PICK(random, pending[index % STREAM_KEYS]);
    const pat_stream_id ids[] = {first, PICK(random, pending[index % STREAM_KEYS])};
    const size_t count = (size_t)rng_between(random, 1, 2);
    const int64_t kind = rng_between(random, 0, 19);
    if (kind < 1)
        return CALL(self, pat_stream_info, as_info, stream_stats(stream, out));
    if (kind < 3)
        return CALL(self, pat_stream_entries, as_entries, stream_latest(stream, 3, out));
    if (kind < 4)
        return CALL(self, pat_stream_entries, as_entries,
                    stream_range(stream, first, pat_stream_end(), 3, out));
    if (kind < 6)
        return CALL(self, int64_t, as_number,
                    stream_extend(stream, group, S("ann"), ids, count, out));
    if (kind < 10)
        return CALL(self, bool, as_nothing, stream_append(stream, word, NULL));
    if (kind < 15)
        return CALL(self, bool, as_nothing, stream_ack(stream, group, ids, count, NULL));
    return CALL(self, int64_t, as_number, stream_ack(stream, group, ids, count, out));
}

static pat_op probe_streams(size_t index, call *self) {
    if (index == (size_t)3 * STREAM_KEYS)
        return (pat_op){0};
    const pat_stream *const stream = stream_handles[index % STREAM_KEYS];
    if (index < STREAM_KEYS)
        return CALL(self, pat_stream_entries, as_entries, stream_latest(stream, 100, out));
    return CALL(self, pat_stream_entries, as_entries,
                stream_recover(stream, subject_at(index / STREAM_KEYS - 1), S("ann"),
                               pat_stream_start(), PENDING, out));
}

const family streams = {"streams",    open_streams, close_streams,
                        fill_streams, draw_stream,  probe_streams};
