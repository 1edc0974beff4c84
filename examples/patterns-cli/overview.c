/* patterns-cli overview */
#include "overview.h"

#include "command.h"
#include "kept.h"
#include "keyspace.h"
#include "stored_key.h"

enum { MAX_FOREIGN_ROWS = 200 };

typedef struct {
    stored_key shape; /* For other programs' keys, its name is a key or a pattern. */
    pat_str sample;   /* One of those keys. Its ptr is NULL for the library's. */
    int64_t keys;
} tally;

typedef struct {
    const char *prefix;
    const char *board_name; /* If set, only this name's boards count. */
    tally *rows;            /* Sorted. */
    size_t count, foreign_count;
    int64_t keys, unlisted;
} overview;

static int order_of(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_shapes(const stored_key *a, const stored_key *b) {
    int order = compare(a->name, b->name);
    order = order ? order : strcmp(a->holds, b->holds);
    order = order ? order : order_of(a->window_ms, b->window_ms);
    order = order ? order : compare(a->variant, b->variant);
    order = order ? order : compare(a->group, b->group);
    return order ? order : order_of(a->shards, b->shards);
}

/* The first row that is not before shape. */
static size_t place_of(const overview *self, const stored_key *shape) {
    size_t low = 0, high = self->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_shapes(&self->rows[middle].shape, shape) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Other programs' keys are counted together if they agree up to the next colon after the prefix. */
static stored_key foreign_shape(const overview *self, pat_str key) {
    size_t length = strlen(self->prefix) + 1;
    while (length < key.len && key.ptr[length] != ':')
        length++;
    return (stored_key){.name = {key.ptr, length < key.len ? length + 1 : key.len}, .holds = ""};
}

static void count_key(pat_str key, void *arg) {
    overview *const self = arg;
    stored_key shape;
    const bool is_ours = parse_key(key, &shape);
    if (self->board_name &&
        !(is_ours && shape.kind == KEY_BOARD && equal(shape.name, pat_cstr(self->board_name))))
        return;
    if (!is_ours)
        shape = foreign_shape(self, key);
    self->keys++;

    const size_t at = place_of(self, &shape);
    if (at < self->count && compare_shapes(&self->rows[at].shape, &shape) == 0) {
        self->rows[at].keys++;
        return;
    }
    if (!is_ours && self->foreign_count++ >= MAX_FOREIGN_ROWS) {
        self->unlisted++;
        return;
    }
    shape.name = keep_bytes(shape.name);
    shape.variant = keep_bytes(shape.variant);
    shape.group = keep_bytes(shape.group);
    self->rows = with_room(self->rows, self->count, sizeof *self->rows);
    memmove(&self->rows[at + 1], &self->rows[at], (self->count++ - at) * sizeof *self->rows);
    self->rows[at] = (tally){shape, is_ours ? (pat_str){0} : keep_bytes(key), 1};
}

/* What other programs' keys hold is the type of one of them. */
static int describe_foreign(pat_client *db, tally *foreign) {
    redisReply *type;
    const int code = read_key(db, "TYPE", foreign->sample, &type);
    if (code != EXIT_DONE)
        return code;
    foreign->shape.holds = keep_bytes(text_of(type)).ptr;
    foreign->shape.name = foreign->keys == 1
                              ? foreign->sample
                              : pat_cstr(keep_format("%s*", foreign->shape.name.ptr));
    freeReplyObject(type);
    return EXIT_DONE;
}

static row tally_row(const void *source, size_t index) {
    const tally *const one = &((const tally *)source)[index];
    const stored_key *const shape = &one->shape;
    pat_str variant = shape->variant;
    if (variant.len > 0) /* Without its - or @. */
        variant = (pat_str){variant.ptr + 1, variant.len - 1};
    return (row){{
        text_value("name", shape->name),
        text_value("holds", pat_cstr(shape->holds)),
        absent_if(shape->window_ms == 0, duration_value("window", shape->window_ms)),
        absent_if(variant.len == 0, text_value("variant", variant)),
        absent_if(shape->group.len == 0, text_value("group", shape->group)),
        absent_if(shape->shards == 0, number_value("shards", shape->shards)),
        number_value("keys", one->keys),
    }};
}

void report_stored_boards(pat_client *db, const char *name) {
    overview self = {.prefix = keep_format("%s:board", name), .board_name = name};
    pat_error err;
    if (scan_keys(db, self.prefix, count_key, &self, &err) != PAT_OK)
        report_warning("the board is empty, or has other options; the search for it failed: %s",
                       err.message);
    else if (self.count == 0)
        report_warning("no board is stored under %s", quoted(name).text);
    else
        report_warning("nothing matched these options, but other boards have this name");
    report_table("stored", tally_row, self.rows, self.count);
}

static int show_overview(pat_client *db, const request *asked) {
    overview self = {.prefix = asked->operands[0] ? asked->operands[0] : ""};
    pat_error err;
    if (scan_keys(db, self.prefix, count_key, &self, &err) != PAT_OK)
        return report_error(&err);
    for (size_t i = 0; i < self.count; i++) {
        const int code = self.rows[i].sample.ptr ? describe_foreign(db, &self.rows[i]) : EXIT_DONE;
        if (code != EXIT_DONE)
            return code;
    }
    report_value(number_value("keys", self.keys));
    report_table("stored", tally_row, self.rows, self.count);
    if (self.keys == 0)
        report_warning("nothing is stored under %s", quoted(self.prefix).text);
    if (self.unlisted > 0)
        report_warning("%lld keys of other programs are not listed; give a longer prefix",
                       (long long)self.unlisted);
    return self.keys > 0 ? EXIT_DONE : EXIT_NO;
}

const command overview_command = {
    .topic = "overview",
    .operands = "[PREFIX]",
    .max_operands = 1,
    .summary = "Count the keys under a prefix, by name and kind",
    .details = "It scans all keys, on every primary. Exits with 1 if none starts with PREFIX.",
    .run = show_overview,
};
