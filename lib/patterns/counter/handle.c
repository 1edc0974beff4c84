#include "patterns/counter/handle.h"

#include "core/shard.h"

#include <inttypes.h>

enum { DEFAULT_IDEMPOTENCY_MS = 24 * 60 * 60 * 1000 };

static pat__range range_of(const pat_bounds *bounds) {
    return (pat__range){bounds->has_min ? bounds->min : INT64_MIN,
                        bounds->has_max ? bounds->max : INT64_MAX};
}

static bool check_bounds(const pat_bounds *bounds, pat_error *err) {
    if ((bounds->min != 0 && !bounds->has_min) || (bounds->max != 0 && !bounds->has_max))
        return pat__error(err, PAT_EINVAL,
                          "bounds has min without has_min, or max without has_max");
    const pat__range range = range_of(bounds);
    return range.min <= range.max ||
           pat__error(err, PAT_EINVAL, "bounds has min %" PRId64 " above max %" PRId64, range.min,
                      range.max);
}

/* Adds the length of the rules' names to *bytes. */
static bool check_rules(const pat_total_rule *rules, size_t count, size_t *bytes, pat_error *err) {
    if (count > PAT_MAX_TOTALS || (count > 0 && !rules))
        return pat__error(err, PAT_EINVAL, "totals must point to total_count rules, at most %d",
                          PAT_MAX_TOTALS);
    for (size_t i = 0; i < count; i++) {
        const pat_str name = pat_cstr(rules[i].name);
        if (name.len == 0 || name.len > PAT_MAX_NAME)
            return pat__error(err, PAT_EINVAL, "totals[%zu] needs a name of 1 to %d bytes", i,
                              PAT_MAX_NAME);
        for (size_t k = 0; k < i; k++)
            if (pat__equal(name, pat_cstr(rules[k].name)))
                return pat__error(err, PAT_EINVAL, "totals has \"%.*s\" twice", PAT__SHOW(name));
        if (!check_bounds(&rules[i].bounds, err))
            return false;
        *bytes += name.len + 1;
    }
    return true;
}

static bool check_adoption(const pat_counter_options *options, pat_error *err) {
    if (options->key_template && (options->key_prefix || options->shards != 0))
        return pat__error(err, PAT_EINVAL,
                          "key_template cannot be combined with %s, since it gives the whole key",
                          options->key_prefix ? "key_prefix" : "shards");
    if (!options->key_prefix)
        return true;
    if (options->period != PAT_ALL_TIME || options->shards != 0)
        return pat__error(err, PAT_EINVAL,
                          "key_prefix cannot be combined with %s, which must be part of the key%s",
                          options->shards != 0 ? "shards" : "period",
                          options->shards != 0 ? "" : "; use key_template");
    return pat__option_range("the length of key_prefix", (int64_t)strlen(options->key_prefix), 1,
                             PAT_MAX_NAME, err);
}

/* Adds the length of the rules' names to *bytes. */
static bool check_options(const pat_counter_options *options, size_t *bytes, pat_error *err) {
    return PAT__GROWN_OPTIONS_GIVEN(options, err) && check_bounds(&options->bounds, err) &&
           check_rules(options->totals, options->total_count, bytes, err) &&
           pat__option_shards(options->shards, err) && check_adoption(options, err) &&
           pat__option_range("idempotency_ms", options->idempotency_ms, 0, PAT_MAX_DURATION_MS,
                             err);
}

pat_counter *pat_counter_new(const pat_counter_options *options, pat_error *err) {
    size_t bytes = 0;
    if (!check_options(options, &bytes, err))
        return NULL;
    const pat_str adopted = pat_cstr(options->key_prefix);
    const size_t size = sizeof(pat_counter) + options->total_count * sizeof(pat__total_rule);
    pat_counter *const counter =
        PAT__PERIODIC_NEW(size, bytes + adopted.len + 1, options, "count", err);
    if (!counter)
        return NULL;

    char *text = pat__handle_extra(counter, size);
    counter->range = range_of(&options->bounds);
    counter->must_exist = options->must_exist;
    counter->guarded = options->must_exist || options->bounds.has_min || options->bounds.has_max ||
                       (options->key_template && counter->periodic.calendar.kept != 0);
    counter->shards = options->shards;
    counter->idempotency_ms = pat__or_default(options->idempotency_ms, DEFAULT_IDEMPOTENCY_MS);
    counter->adopted = pat__copy_and_advance(&text, adopted);
    counter->rule_count = options->total_count;
    for (size_t i = 0; i < counter->rule_count; i++) {
        const pat_bounds *const own = &options->totals[i].bounds;
        counter->rules[i] =
            (pat__total_rule){pat__copy_and_advance(&text, pat_cstr(options->totals[i].name)),
                              own->has_min || own->has_max ? range_of(own) : counter->range};
    }
    return counter;
}

void pat_counter_free(pat_counter *counter) {
    pat__handle_release(counter);
}

static void zero_array(void *array, size_t count, size_t item_size) {
    if (array && count <= PAT_MAX_BATCH) /* A larger count is refused, and cannot be trusted. */
        memset(array, 0, count * item_size);
}

pat_op pat__array_ready(void *op, void *array, size_t count, size_t item_size) {
    pat__array_op *const self = op;
    zero_array(array, count, item_size);
    if (self) {
        self->array = array;
        self->count = count;
        self->item_size = item_size;
    }
    return pat__op_ready(op);
}

void pat__array_end(pat__op *op) {
    const pat__array_op *const self = (pat__array_op *)op;
    if (op->status != PAT_OK && op->started_ms != 0)
        zero_array(self->array, self->count, self->item_size);
}
