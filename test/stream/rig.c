#include "rig.h"

pat_client *client;
pat_stream *orders;
pat_stream_entries got;
record told;
pat_consumer *consumer;

void rig_setup(void) {
    client = db;
    use_stream((pat_stream_options){0});
}

void rig_teardown(void) {
    app_close();
    pat_stream_entries_clear(&got);
    pat_stream_free(orders);
    orders = NULL;
    told = (record){0};
}

void use_stream(pat_stream_options options) {
    options.name = options.name ? options.name : KEY;
    pat_stream_free(orders);
    orders = MUST_MAKE(pat_stream_new, &options);
}

pat_stream_id append(const char *payload) {
    pat_stream_id id;
    RUN_OK(client, stream_append(orders, pat_cstr(payload), &id));
    return id;
}

void append_many(int count) {
    pat_op *const ops = allocate((size_t)count * sizeof *ops);
    for (int i = 0; i < count; i++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", i);
        ops[i] = stream_append(orders, pat_cstr(number), NULL);
    }
    RUN_ALL_OK(client, ops, (size_t)count);
    free(ops);
}

void make_group(void) {
    RUN_OK(client, stream_create_group(orders, GROUP, pat_stream_start(), NULL));
}

static const char *describe_one(const pat_stream_entry *entry) {
    return entry->lost ? "lost " : text("%s:%d ", entry->payload.ptr, (int)entry->deliveries);
}

pat_str describe(const pat_stream_entries *entries) {
    const char *all = "";
    for (size_t i = 0; i < entries->count && i < 10; i++)
        all = text("%s%s", all, describe_one(&entries->entries[i]));
    return pat_cstr(all);
}

pat_str read_as(pat_str name, size_t max) {
    return FETCH(stream_read(orders, GROUP, name, max, 0, &got));
}

int64_t length(void) {
    pat_stream_info info;
    RUN_OK(client, stream_stats(orders, &info));
    const int64_t entries = info.length;
    pat_stream_info_clear(&info);
    return entries;
}

pat_stream_group group_stats(void) {
    pat_stream_info info;
    RUN_OK(client, stream_stats(orders, &info));
    pat_stream_group group = info.group_count ? info.groups[0] : (pat_stream_group){.pending = -1};
    group.name = S("");
    pat_stream_info_clear(&info);
    return group;
}

static void tell(const char *words) {
    const size_t used = strlen(told.story);
    (void)snprintf(told.story + used, sizeof told.story - used, "%s", words);
}

static pat_entry_outcome on_entry(pat_consumer *self, const pat_stream_entry *entry, void *arg) {
    EXPECT(arg == &told);
    consumer = self;
    told.entries++;
    tell(describe_one(entry));
    return told.decide ? told.decide(entry) : PAT_ENTRY_DONE;
}

static void on_lost(pat_consumer *self, pat_stream_id id, void *arg) {
    (void)self, (void)arg;
    EXPECT(id.ms > 0);
    told.lost++;
    tell("lost ");
}

static void on_dead(pat_consumer *self, const pat_stream_entry *entry, const char *reason,
                    void *arg) {
    (void)self, (void)entry, (void)arg;
    told.dead++;
    tell(text("dead:%s ", reason));
}

static void on_error(const pat_error *error, void *arg) {
    (void)arg;
    told.errors++;
    told.error = *error;
}

pat_consumer_options recording(pat_consumer_options options) {
    options.group = GROUP.ptr;
    options.name = options.name ? options.name : ANN.ptr;
    options.on_entry = on_entry;
    options.on_lost = on_lost;
    options.on_dead = on_dead;
    options.on_error = on_error;
    options.arg = &told;
    return options;
}

void consume(pat_consumer_options options) {
    options = recording(options);
    consumer = MUST_MAKE(pat_consumer_start, app_client, orders, &options);
}

static void on_stopped(void *arg) {
    (void)arg;
    told.stopped = true;
}

void begin_stop(void) {
    pat_consumer_stop(consumer, on_stopped, NULL);
}
