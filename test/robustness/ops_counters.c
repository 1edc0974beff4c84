#include "catalogue.h"

#include "support/fake_clock.h"

HANDLE_TYPE(pat_counter)
HANDLE_TYPE(pat_uniques)

static const pat_total_rule rules[] = {{.name = "a"}, {"b", {.has_min = true}}, {.name = "c"}};
static const pat_counter_options variants[] = {{.key_prefix = "hits:"},
                                               {.period = PAT_DAILY},
                                               {.period = PAT_DAILY,
                                                .must_exist = true,
                                                .bounds = {.has_max = true, .max = 100},
                                                .totals = rules,
                                                .total_count = THREE}};

static const pat_counter *hits;
static const pat_uniques *visitors, *weekly;
static const pat_str names[THREE] = {{"a", 1}, {"b", 1}, {"c", 1}};
static const pat_total totals[THREE] = {{{"a", 1}, 1}, {{"b", 1}, 2}, {{"c", 1}, 4}};
static const pat_total excessive[THREE] = {{{"a", 1}, 1}, {{"b", 1}, INT64_MAX}, {{"c", 1}, 4}};

static void open_handles(size_t variant) {
    static fake_clock clock;
    pat_counter_options options = variants[variant];
    options.name = "hits";
    options.clock = fake_clock_start(&clock, NEW_YEAR_MS + 3 * DAY_MS);
    hits = HANDLE(pat_counter, &options);
    pat_uniques_options sketch = {.name = "visitors",
                                  .keep_periods = options.period == PAT_ALL_TIME ? 0 : 400,
                                  .period = options.period,
                                  .clock = options.clock};
    visitors = HANDLE(pat_uniques, &sketch);
    sketch.name = "weekly";
    sketch.keep_periods = 0;
    sketch.period = variant == 1 ? PAT_WEEKLY : PAT_ALL_TIME;
    weekly = HANDLE(pat_uniques, &sketch);
}

static void fill(void) {
    pat_op ops[] = {pat_counter_set(hits, S("a"), 1, 0),
                    pat_counter_set(hits, S("b"), 2, 0),
                    pat_counter_set(hits, S("c"), 4, 0),
                    pat_counter_set_totals(hits, S("team"), totals, THREE, 0),
                    pat_counter_add_once(hits, S("a"), 1, S("old"), NULL),
                    pat_uniques_add(visitors, S("a"), names, THREE)};
    store_all(ops, COUNT_OF(ops));
}

STAGE(COUNT_OF(variants), open_handles, fill)

OPERATION(a_number, pat_counter_add(hits, S("a"), 2, out))
OPERATION(a_receipt, pat_counter_add_once(hits, S("a"), 1, S("new"), out))
OPERATION(a_receipt, pat_counter_add_once(hits, S("a"), 1, S("old"), out))
REFUSED_OPERATION(PAT_ERANGE, a_number, pat_counter_add(hits, S("a"), INT64_MAX, out))
REFUSED_OPERATION(PAT_EDATA, a_number, pat_counter_add(hits, S("absent"), INT64_MIN, out))
REFUSED_OPERATION(PAT_EDATA, a_receipt, pat_counter_add_once(hits, S("a"), 2, S("old"), out))
REFUSED_OPERATION(PAT_ERANGE, three_numbers,
                  pat_counter_add_totals(hits, S("team"), excessive, THREE, out))
OPERATION(a_number, pat_counter_get(hits, S("a"), out))
OPERATION(three_numbers, pat_counter_get_many(hits, names, THREE, out))
OPERATION(three_points, pat_counter_series(hits, S("a"), THREE, out))
OPERATION(nothing, pat_counter_set(hits, S("a"), 5, HOUR_MS))
OPERATION(a_flag, pat_counter_create(hits, S("d"), 5, 0, out))
OPERATION(a_flag, pat_counter_delete(hits, S("a"), out))
OPERATION(three_numbers, pat_counter_add_totals(hits, S("team"), totals, THREE, out))
OPERATION(three_numbers, pat_counter_add_totals_once(hits, S("team"), totals, THREE, S("new"), out))
OPERATION(nothing, pat_counter_set_totals(hits, S("team"), totals, THREE, HOUR_MS))
OPERATION(three_numbers, pat_counter_get_totals(hits, S("team"), names, THREE, out))
OPERATION(some_totals, pat_counter_list_totals(hits, S("team"), out))
OPERATION(a_number, pat_counter_delete_totals(hits, S("team"), names, 2, out))

OPERATION(nothing, pat_uniques_add(visitors, S("b"), names, THREE))
OPERATION(a_number, pat_uniques_count(visitors, S("a"), 1, out))
DRAFTING_OPERATION(a_number, pat_uniques_count(visitors, S("a"), 300, out))
DRAFTING_OPERATION(a_number, pat_uniques_merge(weekly, visitors, S("a"), out))
OPERATION(a_flag, pat_uniques_delete(visitors, S("a"), out))
