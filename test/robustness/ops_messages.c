#include "catalogue.h"

HANDLE_TYPE(pat_list)
HANDLE_TYPE(pat_pubsub)
HANDLE_TYPE(pat_stream)

static const pat_list *list;
static const pat_pubsub *bus;
static const pat_stream *events, *dead;
static const pat_str payloads[] = {{"one", 3}, {"two", 3}, {"three", 5}};
static const pat_field fields[] = {{{"kind", 4}, {"sale", 4}}, {{"payload", 7}, {"12", 2}}};
static const pat_stream_id start;
static pat_stream_id ids[5];

static void open_handles(size_t variant) {
    list = HANDLE(pat_list, &(pat_list_options){.name = "list", .push_left = variant});
    bus = HANDLE(pat_pubsub, &(pat_pubsub_options){.sharded = variant});
    events = HANDLE(pat_stream,
                    &(pat_stream_options){.name = "events", .max_length = variant ? 100 : 0});
    dead = HANDLE(pat_stream, &(pat_stream_options){.name = "dead"});
}

/* Of five entries one is done, one was deleted while pending, one is pending and two are new. */
static void fill(void) {
    char deleted[PAT_STREAM_ID_SIZE];
    pat_op ops[8];
    for (size_t i = 0; i < 5; i++)
        ops[i] = pat_stream_append_fields(events, fields, 2, &ids[i]);
    ops[5] = pat_list_push_all(list, payloads, 3, NULL);
    ops[6] = pat_stream_create_group(events, S("team"), start, NULL);
    ops[7] = pat_stream_read(events, S("team"), S("ann"), 3, 0, NULL);
    store_all(ops, 8);
    const pat_str xdel[] = {S("XDEL"), S("events"),
                            pat_cstr(pat_stream_id_format(ids[1], deleted))};
    ops[0] = pat_command(PAT_WRITES, xdel, 3, NULL);
    ops[1] = pat_stream_ack(events, S("team"), ids, 1, NULL);
    store_all(ops, 2);
}

static const pat_stream_entry *pending_entry(void) {
    static pat_stream_entry entry;
    entry = (pat_stream_entry){.id = ids[2], .fields = fields, .field_count = 2, .deliveries = 1};
    return &entry;
}

STAGE(2, open_handles, fill)

OPERATION(a_number, pat_list_push(list, S("four"), out))
OPERATION(a_number, pat_list_push_all(list, payloads, 3, out))
OPERATION(some_items, pat_list_pop(list, 2, 0, out))
OPERATION(some_items, pat_list_pop(list, 2, 50, out))
OPERATION(a_number, pat_list_length(list, out))

OPERATION(a_number, pat_pubsub_publish(bus, S("news"), S("hello"), out))

OPERATION(an_id, pat_stream_append(events, S("13"), out))
OPERATION(an_id, pat_stream_append_fields(events, fields, 2, out))
OPERATION(some_entries, pat_stream_range(events, start, pat_stream_end(), 3, out))
OPERATION(some_entries, pat_stream_latest(events, 3, out))
OPERATION(some_entries, pat_stream_follow(events, start, 3, 50, out))
OPERATION(some_entries, pat_stream_follow(events, pat_stream_end(), 3, 0, out))
OPERATION(a_flag, pat_stream_create_group(events, S("other"), pat_stream_end(), out))
OPERATION(a_flag, pat_stream_destroy_group(events, S("team"), out))
OPERATION(a_number, pat_stream_remove_consumer(events, S("team"), S("ann"), out))
OPERATION(some_entries, pat_stream_read(events, S("team"), S("ann"), 3, 0, out))
OPERATION(some_entries, pat_stream_read(events, S("team"), S("ann"), 3, 50, out))
OPERATION(a_number, pat_stream_ack(events, S("team"), ids, 3, out))
OPERATION(some_entries, pat_stream_recover(events, S("team"), S("ann"), start, 3, out))
OPERATION(some_entries, pat_stream_claim(events, S("team"), S("bob"), 0, start, 3, out))
OPERATION(a_number, pat_stream_extend(events, S("team"), S("ann"), ids, 3, out))
OPERATION(nothing, pat_stream_bury(events, S("team"), pending_entry(), dead, S("failed")))
OPERATION(a_number, pat_stream_trim(events, 0, out))
OPERATION(stream_info, pat_stream_stats(events, out))
