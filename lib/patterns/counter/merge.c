/* Merging adds that wait together into one item for each counter: the C side of add_merged.lua. */
#include "patterns/counter/add.h"

#include "core/rewrite.h"
#include "patterns/counter/add_merged.lua.h"

/* Keeps the deltas of a whole group below 2^53 together. */
enum { MAX_DELTA_BITS = 45 };

_Static_assert(PAT__MAX_GROUP < 1 << (53 - MAX_DELTA_BITS), "a group's sum must be exact in Lua");

/* A group's adds, sorted by counter. */
typedef struct {
    pat__command *const *commands;
    size_t count, counters;
    uint8_t counter_of[PAT__MAX_GROUP]; /* For each command, the number of its counter. */
} add_group;

static const pat__add_op *add_at(const add_group *group, size_t index) {
    return (const pat__add_op *)group->commands[index]->op;
}

static const pat_counter *handle_at(const add_group *group, size_t index) {
    return add_at(group, index)->op.handle;
}

static add_group sort_by_counter(pat__command *const *commands, size_t count) {
    add_group group = {.commands = commands, .count = count};
    group.counters = pat__classify_keys(commands, count, group.counter_of);
    return group;
}

static bool deltas_are_small(const add_group *group) {
    const int64_t limit = INT64_C(1) << MAX_DELTA_BITS;
    for (size_t i = 0; i < group->count; i++)
        if (add_at(group, i)->delta > limit || add_at(group, i)->delta < -limit)
            return false;
    return true;
}

static int64_t subtract_saturating(int64_t a, int64_t b) {
    int64_t difference;
    return !__builtin_sub_overflow(a, b, &difference) ? difference : b > 0 ? INT64_MIN : INT64_MAX;
}

/* Adds the four arguments of one counter. The adds may come from handles with different bounds. */
static void add_series_args(pat__op *call, const add_group *group, size_t counter) {
    char adds[PAT__MAX_GROUP * 2 * sizeof(pat__digits)], *end = adds;
    const bool guarded = handle_at(group, 0)->guarded;
    pat__range safe = {INT64_MIN, INT64_MAX};
    int64_t sum = 0;
    for (size_t i = 0; i < group->count; i++) {
        if (group->counter_of[i] != counter)
            continue;
        const pat__range range = handle_at(group, i)->range;
        const int64_t delta = add_at(group, i)->delta;
        pat__digits digits[2];
        sum += delta;
        if (delta < 0)
            safe.min = pat__max(safe.min, subtract_saturating(range.min, sum));
        else if (delta > 0)
            safe.max = pat__min(safe.max, subtract_saturating(range.max, sum));
        const pat_str furthest =
            guarded ? pat__counter_furthest(&digits[1], delta, range) : PAT__LIT("");
        end = pat__join(end, PAT__PARTS(pat__format_int(&digits[0], delta), PAT__LIT(" "), furthest,
                                        PAT__LIT(",")));
    }
    pat__arg_int(call, sum);
    pat__arg_int(call, guarded ? safe.min : 0);
    pat__arg_int(call, guarded ? safe.max : 0);
    PAT__ARG(call, {adds, (size_t)(end - adds)});
}

/* Answers one counter's adds, from the last to the first. */
static bool split_series(const add_group *group, size_t counter, redisReply *reply,
                         redisReply **answers) {
    const bool together = reply->type == REDIS_REPLY_INTEGER;
    int64_t value = together ? reply->integer : 0;
    size_t left = pat__reply_is_array(reply) ? reply->elements : 0;
    if (value > PAT__MAX_EXACT || value < -PAT__MAX_EXACT)
        return false;
    for (size_t i = group->count; i-- > 0;) {
        if (group->counter_of[i] != counter)
            continue;
        if (together) {
            answers[i] = pat__reply_new_int(value);
            value -= add_at(group, i)->delta;
        } else if (pat__reply_is_error(reply)) {
            answers[i] = pat__reply_copy(reply);
        } else if (left > 0) {
            answers[i] = reply->element[--left];
            reply->element[left] = NULL;
        } else {
            return false;
        }
    }
    return left == 0;
}

static bool split_merged(pat__command *const *commands, size_t count, redisReply **reply,
                         redisReply **answers) {
    const add_group group = sort_by_counter(commands, count);
    bool fits = pat__reply_has(*reply, group.counters);
    for (size_t counter = 0; fits && counter < group.counters; counter++)
        fits = split_series(&group, counter, (*reply)->element[counter], answers);
    return fits;
}

const pat__call_form *pat__counter_merge_adds(pat__op *call, pat__command *const *commands,
                                              size_t *count) {
    static const pat__call_form form = {.split = split_merged};
    if (!pat__merging_pays(commands[0], *count, 1))
        return NULL;
    const add_group group = sort_by_counter(commands, *count);
    if (!pat__merging_pays(commands[0], *count, group.counters) || !deltas_are_small(&group))
        return NULL;
    pat__call(call, &add_merged_lua[handle_at(&group, 0)->guarded]);
    pat__send_distinct_keys(call, commands, *count, group.counter_of);
    pat__arg_int(call, add_at(&group, 0)->expiry);
    pat__arg_int(call, handle_at(&group, 0)->must_exist);
    for (size_t counter = 0; counter < group.counters; counter++)
        add_series_args(call, &group, counter);
    return &form;
}
