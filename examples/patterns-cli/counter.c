/* patterns-cli counter */
#include "command.h"
#include "kept.h"
#include "keyspace.h"
#include "stored_key.h"

#include <stdlib.h>

typedef struct {
    pat_str period, total;
    int shards;
    int64_t value, ttl_ms;
} reading;

typedef struct {
    pat_str name, subject;
    bool name_is_used;
    pat_str *keys;
    size_t key_count;
    reading *readings;
    size_t count;
} counters;

static void add_key(counters *self, pat_str key) {
    self->keys = with_room(self->keys, self->key_count, sizeof *self->keys);
    self->keys[self->key_count++] = keep_bytes(key);
}

static void consider_key(pat_str key, void *arg) {
    counters *const self = arg;
    stored_key parts;
    if (!parse_key(key, &parts) || (parts.kind != KEY_COUNTER && parts.kind != KEY_TOTALS) ||
        !equal(parts.name, self->name))
        return;
    self->name_is_used = true;
    if (equal(parts.subject, self->subject))
        add_key(self, key);
}

static int compare_keys(const void *a, const void *b) {
    return compare(*(const pat_str *)a, *(const pat_str *)b);
}

static int add_reading(counters *self, reading one, const redisReply *number) {
    if (!parse_integer(text_of(number), &one.value))
        return report_failure(EXIT_DATA, "the key holds something that is not a whole number");
    self->readings = with_room(self->readings, self->count, sizeof one);
    self->readings[self->count++] = one;
    return EXIT_DONE;
}

static int read_counts(pat_client *db, pat_str key, counters *self) {
    stored_key parts;
    reading one = {0};
    if (parse_key(key, &parts) && parts.variant.len > 0)
        one.period = (pat_str){parts.variant.ptr + 1, parts.variant.len - 1};
    one.shards = parts.shards;

    redisReply *reply;
    int code = read_ttl(db, key, &one.ttl_ms);
    if (code != EXIT_DONE || (code = read_key(db, "TYPE", key, &reply)) != EXIT_DONE)
        return code;
    const bool has_totals = equal(text_of(reply), pat_cstr("hash"));
    freeReplyObject(reply);
    code = read_key(db, has_totals ? "HGETALL" : "GET", key, &reply);
    if (code != EXIT_DONE)
        return code;
    if (reply->type == REDIS_REPLY_STRING)
        code = add_reading(self, one, reply);
    for (size_t i = 0; code == EXIT_DONE && i + 1 < reply->elements; i += 2) {
        one.total = keep_bytes(text_of(reply->element[i]));
        code = add_reading(self, one, reply->element[i + 1]);
    }
    freeReplyObject(reply);
    return code;
}

static row reading_row(const void *source, size_t index) {
    const reading *const one = &((const reading *)source)[index];
    return (row){{
        text_value("period", one->period),
        text_value("total", one->total),
        absent_if(one->shards == 0, number_value("shards", one->shards)),
        number_value("value", one->value),
        absent_if(one->ttl_ms < 0, duration_value("ttl", one->ttl_ms)),
    }};
}

static int show_counter(pat_client *db, const request *asked) {
    const char *const name = asked->operands[0];
    counters self = {.name = pat_cstr(name), .subject = pat_cstr(asked->operands[1])};
    const bool is_key = asked->given & OPT(KEY);
    pat_error err;
    if (is_key && asked->operands[1])
        return report_failure(EXIT_USAGE, "give either a SUBJECT or --key");
    if (is_key)
        add_key(&self, self.name);
    else if (scan_keys(db, keep_format("%s:count", name), consider_key, &self, &err) != PAT_OK)
        return report_error(&err);

    if (self.key_count > 1)
        qsort(self.keys, self.key_count, sizeof *self.keys, compare_keys);
    for (size_t i = 0; i < self.key_count; i++) {
        const bool repeats = i > 0 && equal(self.keys[i], self.keys[i - 1]);
        const int code = repeats ? EXIT_DONE : read_counts(db, self.keys[i], &self);
        if (code != EXIT_DONE)
            return code;
    }
    if (self.count == 1)
        report_value(number_value("value", self.readings[0].value));
    report_table("counts", reading_row, self.readings, self.count);
    if (self.count == 0)
        report_warning("nothing matched: no counter is stored under %s%s", quoted(name).text,
                       self.name_is_used ? " for this subject" : "");
    return self.count > 0 ? EXIT_DONE : EXIT_NO;
}

const command counter_command = {
    .topic = "counter",
    .verb = "show",
    .operands = "NAME [SUBJECT]",
    .min_operands = 1,
    .max_operands = 2,
    .accepts = OPT(KEY),
    .summary = "Show a subject's counter and totals, in all stored periods",
    .details = "SUBJECT is empty if left out. Exits with 1 if nothing is stored.",
    .run = show_counter,
};
