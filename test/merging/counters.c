/* Counters and unique counts. */
#include "family.h"

#include <inttypes.h>

static const pat_counter_options variants[] = {
    {.name = "hits"},
    {.name = "hits", .bounds = {.has_min = true, .has_max = true, .min = -3, .max = 20}},
    {.name = "hits", .must_exist = true},
    {.name = "hits", .period = PAT_DAILY},
    {.name = "hits", .period = PAT_DAILY, .keep_periods = 3},
    {.name = "old", .key_prefix = "old:"},
    {.name = "older", .key_prefix = "old:", .bounds = {.has_min = true}},
    {.name = "old", .key_template = "old:<subject>"},
    {.key_template = "<%F>:{:<subject>}", .period = PAT_DAILY},
    {.key_template = "<%F>:{:<subject>}", .period = PAT_DAILY, .keep_periods = 3}};

static pat_counter *handles[COUNT_OF(variants)];

static void open_counters(void) {
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        pat_counter_options options = variants[i];
        options.clock = shared_clock();
        handles[i] = MUST_MAKE(pat_counter_new, &options);
    }
}

static void close_counters(void) {
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        pat_counter_free(handles[i]);
}

static void as_receipt(void *result, record *out) {
    const pat_counter_receipt *const it = result;
    note(out, "%" PRId64 " repeated %d", it->value, it->repeated);
}

typedef struct {
    int64_t values[2];
} pair;

static void as_pair(void *result, record *out) {
    const pair *const it = result;
    note(out, "%" PRId64 " %" PRId64, it->values[0], it->values[1]);
}

static void as_totals(void *result, record *out) {
    pat_totals *const it = result;
    for (size_t i = 0; i < it->count; i++)
        note(out, "%s=%" PRId64 " ", it->totals[i].name.ptr, it->totals[i].value);
    pat_totals_clear(it);
}

static pat_op draw_counter(rng *random, call *self) {
    static const int64_t small[] = {1, 1, 1, 1, 2, 7, 0, -1, -4};
    static const int64_t large[] = {INT64_MAX,     INT64_MIN,      INT64_MAX - 5,
                                    INT64_MAX / 2, -INT64_MAX / 2, (INT64_C(1) << 53) + 1};
    const pat_counter *const counter = rng_chance(random, 30) ? handles[0] : PICK(random, handles);
    const pat_str subject = any_subject(random), key = any_member(random);
    const int64_t delta = rng_chance(random, 10) ? PICK(random, large) : PICK(random, small);
    const pat_total totals[] = {{S("in"), delta}, {S("out"), 1}};
    const pat_str names[] = {S("in"), S("out")}, subjects[] = {subject, subject_at(1)};
    switch (rng_between(random, 0, 32)) {
    case 0:
        return CALL(self, bool, as_nothing, counter_set(counter, subject, delta, HOUR_MS));
    case 1:
        return CALL(self, bool, as_flag, counter_create(counter, subject, delta, 0, out));
    case 2:
        return CALL(self, bool, as_flag, counter_delete(counter, subject, out));
    case 3:
    case 4:
    case 5:
        return CALL(self, int64_t, as_number, counter_get(counter, subject, out));
    case 6:
        return CALL(self, pair, as_pair, counter_get_many(counter, subjects, 2, out->values));
    case 7:
    case 8:
        return CALL(self, pat_counter_receipt, as_receipt,
                    counter_add_once(counter, subject, delta, key, out));
    case 9:
    case 10:
        return CALL(self, pair, as_pair,
                    counter_add_totals(counter, subject, totals, 2, out->values));
    case 11:
        return CALL(self, pair, as_pair,
                    counter_get_totals(counter, subject, names, 2, out->values));
    case 12:
        return CALL(self, pair, as_pair,
                    counter_add_totals_once(counter, subject, totals, 2, key, out->values));
    case 13:
        return CALL(self, bool, as_nothing, counter_set_totals(counter, subject, totals, 1, 0));
    case 14:
        return CALL(self, pat_totals, as_totals, counter_list_totals(counter, subject, out));
    case 15:
    case 16:
    case 17:
        return CALL(self, bool, as_nothing, counter_add(counter, subject, delta, NULL));
    default:
        return CALL(self, int64_t, as_number, counter_add(counter, subject, delta, out));
    }
}

const family counters = {"counters", open_counters, close_counters, NULL, draw_counter, NULL};

static pat_uniques *sketches[5];

/* After the first, each pair shares its keys. The last pair adopts them. */
static void open_uniques(void) {
    for (size_t i = 0; i < COUNT_OF(sketches); i++) {
        const pat_uniques_options options = {.name = "seen",
                                             .period = i ? PAT_DAILY : PAT_ALL_TIME,
                                             .keep_periods = i == 2 || i == 4 ? 3 : 0,
                                             .key_template = i > 2 ? "seen:<%F>:<subject>" : NULL,
                                             .clock = shared_clock()};
        sketches[i] = MUST_MAKE(pat_uniques_new, &options);
    }
}

static void close_uniques(void) {
    for (size_t i = 0; i < COUNT_OF(sketches); i++)
        pat_uniques_free(sketches[i]);
}

static pat_op draw_unique(rng *random, call *self) {
    const pat_uniques *const sketch = PICK(random, sketches);
    const pat_str subject = any_subject(random), first = any_member(random);
    const pat_str members[] = {first, any_member(random)};
    const size_t count = (size_t)rng_between(random, 1, 2);
    switch (rng_between(random, 0, 9)) {
    case 0:
        return CALL(self, bool, as_flag, uniques_delete(sketch, subject, out));
    case 1:
    case 2:
        return CALL(self, int64_t, as_number, uniques_count(sketch, subject, 1, out));
    default:
        return CALL(self, bool, as_nothing, uniques_add(sketch, subject, members, count));
    }
}

const family uniques = {"uniques", open_uniques, close_uniques, NULL, draw_unique, NULL};
