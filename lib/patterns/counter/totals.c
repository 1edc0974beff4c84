/* A subject's named totals: the fields of one hash. */
#include "patterns/counter/handle.h"

#include "core/token.h"
#include "patterns/counter/add_totals.lua.h"
#include "patterns/counter/list_totals.lua.h"
#include "patterns/counter/set_totals.lua.h"

#include <stdlib.h>

enum { REQUEST_DIGEST_SIZE = 12 };

typedef struct {
    pat__array_op values;
    pat_str *names; /* Kept only for must_exist's message. */
} get_op;

typedef struct {
    pat__array_op values;
    const int64_t *deltas;
} add_op;

/* Finds a total's bounds, or fails the operation. */
static bool check_name(pat__op *op, pat_str name, pat__range *range) {
    const pat_counter *const counter = op->handle;
    if (!pat__check_bytes(op, "a total's name", name, PAT_MAX_NAME))
        return false;
    *range = counter->range;
    for (size_t i = 0; i < counter->rule_count; i++)
        if (pat__equal(name, counter->rules[i].name)) {
            *range = counter->rules[i].range;
            return true;
        }
    return counter->rule_count == 0 ||
           pat__op_fail(op, PAT_EINVAL, "\"%.*s\" is not one of the handle's totals",
                        PAT__SHOW(name));
}

static bool check_total(pat__op *op, const pat_total *totals, size_t index, pat__range *range) {
    const pat_str name = totals[index].name;
    if (!check_name(op, name, range))
        return false;
    for (size_t i = 0; i < index; i++)
        if (pat__equal(name, totals[i].name))
            return pat__op_fail(op, PAT_EINVAL, "total \"%.*s\" is named twice", PAT__SHOW(name));
    return true;
}

static bool begin(pat__op *op, pat_str subject, const void *array, size_t count,
                  pat__period_time *moment) {
    return pat__periodic_begin(op, subject, 1, moment) &&
           pat__check_array(op, "the list of totals", array, count) &&
           pat__check_range(op, "the number of totals", (int64_t)count, 1, PAT_MAX_TOTALS);
}

/* Reads values that are joined by spaces, and adds deltas to them unless that is NULL. */
static void read_values(pat__array_op *self, pat_str joined, const int64_t *deltas) {
    int64_t *const values = self->array;
    size_t read = 0;
    for (int64_t value; read < self->count && joined.ptr; read++) {
        if (!pat__parse_int(pat__split(&joined, ' '), &value) ||
            (deltas && __builtin_add_overflow(value, deltas[read], &value)))
            break;
        if (values)
            values[read] = value;
    }
    if (read < self->count || joined.ptr)
        pat__op_unexpected(&self->op);
}

static void read_added(pat__op *op, const pat__replies *replies) {
    add_op *const self = (add_op *)op;
    const redisReply *const reply = replies->at[0];
    pat_str outcome, text, name;
    if (pat__reply_text(reply, &text))
        read_values(&self->values, text, self->deltas);
    else if (pat__reply_unpack(reply, "sss", &outcome, &text, &name))
        pat__counter_fail_refused(op, outcome, text, &name);
    else if (!pat__reply_unpack(reply, "ss", &outcome, &text))
        pat__op_unexpected(op);
    else if (pat__equal(outcome, PAT__LIT("repeated")))
        read_values(&self->values, text, NULL);
    else
        pat__counter_fail_refused(op, outcome, text, NULL);
}

static void read_added_once(pat__op *op, const pat__replies *replies) {
    if (!pat__fail_on_receipt_error(op, replies->at[0], &add_totals_lua[true]))
        read_added(op, replies);
}

static void read_incremented(pat__op *op, const pat__replies *replies) {
    int64_t *const value = ((pat__array_op *)op)->array, unwanted;
    if (!pat__reply_int(replies->at[0], value ? value : &unwanted))
        pat__op_unexpected(op);
}

/* The digest tells a repeat from a different add with the same idempotency key. */
static void add_request_digest(pat__op *op, const pat_total *deltas, size_t count) {
    unsigned char digest[PAT__DIGEST_SIZE] = {0}, before[PAT__DIGEST_SIZE];
    char text[PAT__BASE64_LENGTH(REQUEST_DIGEST_SIZE)];
    pat__digits digits;
    for (size_t i = 0; i < count; i++) {
        memcpy(before, digest, sizeof digest);
        pat__digest(digest, PAT__PARTS((pat_str){(const char *)before, sizeof before},
                                       pat__format_int(&digits, deltas[i].value), PAT__LIT(" "),
                                       deltas[i].name));
    }
    PAT__ARG(op, pat__base64(text, digest, REQUEST_DIGEST_SIZE));
}

/* Whether HINCRBY alone does all that an add to one total needs. */
static bool needs_no_script(const pat_counter *counter, pat__range range) {
    return counter->periodic.calendar.kept == 0 && !counter->must_exist && range.min == INT64_MIN &&
           range.max == INT64_MAX;
}

/* idempotency_key may be NULL. */
static void add(pat__op *op, pat_str subject, const pat_total *deltas, size_t count,
                const pat_str *idempotency_key) {
    pat__period_time moment;
    pat__range ranges[PAT_MAX_TOTALS];
    if (!begin(op, subject, deltas, count, &moment) ||
        (idempotency_key && !pat__check_idempotency_key(op, *idempotency_key)))
        return;
    for (size_t i = 0; i < count; i++)
        if (!check_total(op, deltas, i, &ranges[i]))
            return;
    if (count == 1 && !idempotency_key && needs_no_script(op->handle, ranges[0])) {
        pat__send(op, PAT_WRITES, "HINCRBY");
        pat__counter_key(op, PAT__TOTALS_KEY, moment.chosen, subject);
        PAT__ARG(op, deltas->name);
        pat__arg_int(op, deltas->value);
        op->step = read_incremented;
        return;
    }

    int64_t *const kept = pat__op_alloc(op, count * sizeof *kept);
    if (!kept)
        return;
    ((add_op *)op)->deltas = kept;
    pat__call(op, &add_totals_lua[idempotency_key != NULL]);
    pat__counter_guard_args(op, PAT__TOTALS_KEY, &moment, idempotency_key != NULL);
    pat__item(op);
    pat__counter_key(op, PAT__TOTALS_KEY, moment.chosen, subject);
    if (idempotency_key)
        pat__receipt_key(op, PAT__TOTALS_KEY, subject, *idempotency_key);
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, deltas[i].name);
    for (size_t i = 0; i < count; i++) {
        kept[i] = deltas[i].value;
        pat__arg_int(op, kept[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pat__digits digits;
        PAT__ARG(op, pat__counter_furthest(&digits, kept[i], ranges[i]));
    }
    if (idempotency_key) {
        add_request_digest(op, deltas, count);
        pat__set_repeatable(op);
    }
}

pat_op pat_counter_add_totals(const pat_counter *counter, pat_str subject, const pat_total *deltas,
                              size_t count, int64_t *values) {
    static const pat__op_kind kind = {.name = "counter_add_totals",
                                      .handle = "counter",
                                      .size = sizeof(add_op),
                                      .step = read_added,
                                      .end = pat__array_end};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    add(op, subject, deltas, count, NULL);
    return pat__array_ready(op, values, count, sizeof *values);
}

pat_op pat_counter_add_totals_once(const pat_counter *counter, pat_str subject,
                                   const pat_total *deltas, size_t count, pat_str idempotency_key,
                                   int64_t *values) {
    static const pat__op_kind kind = {.name = "counter_add_totals_once",
                                      .handle = "counter",
                                      .size = sizeof(add_op),
                                      .step = read_added_once,
                                      .end = pat__array_end};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    add(op, subject, deltas, count, &idempotency_key);
    return pat__array_ready(op, values, count, sizeof *values);
}

pat_op pat_counter_set_totals(const pat_counter *counter, pat_str subject, const pat_total *totals,
                              size_t count, int64_t ttl_ms) {
    static const pat__op_kind kind = {
        .name = "counter_set_totals", .handle = "counter", .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    pat__period_time moment;
    pat__range range;
    if (!begin(op, subject, totals, count, &moment))
        return pat__op_ready(op);
    pat__call(op, &set_totals_lua);
    pat__counter_key(op, PAT__TOTALS_KEY, moment.chosen, subject);
    if (ttl_ms > 0)
        pat__arg_int(op, -ttl_ms);
    else
        pat__periodic_arg_expiry(op, &counter->periodic,
                                 pat__periodic_expiry(&counter->periodic, &moment));
    pat__arg_int(op, ttl_ms > 0);
    for (size_t i = 0; i < count && check_total(op, totals, i, &range) &&
                       pat__counter_check_set(op, totals[i].value, range, ttl_ms);
         i++) {
        PAT__ARG(op, totals[i].name);
        pat__arg_int(op, totals[i].value);
    }
    return pat__op_ready(op);
}

static bool send_names(pat__op *op, pat_effect effect, const char *command, pat_str subject,
                       const pat_str *names, size_t count) {
    pat__period_time moment;
    pat__range range;
    if (!begin(op, subject, names, count, &moment))
        return false;
    pat__send(op, effect, command);
    pat__counter_key(op, PAT__TOTALS_KEY, moment.chosen, subject);
    for (size_t i = 0; i < count && check_name(op, names[i], &range); i++)
        PAT__ARG(op, names[i]);
    if (effect == PAT_READS)
        pat__merge_equal(op);
    return pat__op_ok(op);
}

static void read_named(pat__op *op, const pat__replies *replies) {
    const get_op *const self = (get_op *)op;
    int64_t *const values = self->values.array, unwanted;
    if (!pat__reply_has(replies->at[0], self->values.count)) {
        pat__op_unexpected(op);
        return;
    }
    for (size_t i = 0; i < self->values.count; i++)
        if (!pat__counter_read(op, replies->at[0]->element[i], values ? &values[i] : &unwanted) &&
            self->names)
            pat__counter_fail_missing(op, &self->names[i]);
}

pat_op pat_counter_get_totals(const pat_counter *counter, pat_str subject, const pat_str *names,
                              size_t count, int64_t *values) {
    static const pat__op_kind kind = {.name = "counter_get_totals",
                                      .handle = "counter",
                                      .size = sizeof(get_op),
                                      .step = read_named,
                                      .end = pat__array_end};
    pat__op *const op = pat__op_new(&kind, counter, NULL);
    if (send_names(op, PAT_READS, "HMGET", subject, names, count) && counter->must_exist) {
        pat_str *const kept = pat__op_alloc(op, count * sizeof *kept);
        for (size_t i = 0; kept && i < count; i++)
            kept[i] = pat__op_copy(op, &names[i], 1);
        ((get_op *)op)->names = kept;
    }
    return pat__array_ready(op, values, count, sizeof *values);
}

pat_op pat_counter_delete_totals(const pat_counter *counter, pat_str subject, const pat_str *names,
                                 size_t count, int64_t *deleted) {
    static const pat__op_kind kind = {.name = "counter_delete_totals",
                                      .handle = "counter",
                                      .out_size = sizeof *deleted,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, counter, deleted);
    send_names(op, PAT_WRITES, "HDEL", subject, names, count);
    return pat__op_ready(op);
}

void pat_totals_clear(pat_totals *totals) {
    if (totals) {
        pat__free_const(totals->totals);
        *totals = (pat_totals){0};
    }
}

static void clear_totals(void *totals) {
    pat_totals_clear(totals);
}

static int by_name(const void *left, const void *right) {
    const pat_str a = ((const pat_total *)left)->name, b = ((const pat_total *)right)->name;
    const int order = memcmp(a.ptr, b.ptr, pat__min_size(a.len, b.len));
    return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

static void read_list(pat__op *op, const pat__replies *replies) {
    const redisReply *const fields = replies->at[0];
    size_t bytes = 0;
    if (fields->type == REDIS_REPLY_INTEGER) {
        pat__op_fail(op, PAT_ERANGE, "the subject has %lld totals; above %d, read them by name",
                     fields->integer, PAT_MAX_BATCH);
        return;
    }
    if (!pat__reply_strings(fields, &bytes) || fields->elements % 2) {
        pat__op_unexpected(op);
        return;
    }
    const size_t count = fields->elements / 2;
    if (count == 0) {
        if (((const pat_counter *)op->handle)->must_exist)
            pat__op_fail(op, PAT_EDATA, "the subject has no totals, and must_exist is set");
        return;
    }
    pat_total *const totals = pat__op_alloc_result(op, count * sizeof *totals + bytes);
    if (!totals)
        return;
    *(pat_totals *)op->out = (pat_totals){.totals = totals, .count = count};
    char *text = (char *)(totals + count);
    for (size_t i = 0; i < count; i++) {
        totals[i].name = pat__copy_and_advance(&text, pat__string_at(fields, 2 * i));
        pat__counter_read(op, fields->element[2 * i + 1], &totals[i].value);
    }
    qsort(totals, count, sizeof *totals, by_name);
}

pat_op pat_counter_list_totals(const pat_counter *counter, pat_str subject, pat_totals *out) {
    static const pat__op_kind kind = {.name = "counter_list_totals",
                                      .handle = "counter",
                                      .out_size = sizeof *out,
                                      .step = read_list,
                                      .clear = clear_totals};
    pat__op *const op = pat__op_new(&kind, counter, out);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        pat__call(op, &list_totals_lua);
        pat__counter_key(op, PAT__TOTALS_KEY, moment.chosen, subject);
        pat__arg_int(op, PAT_MAX_BATCH);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}
