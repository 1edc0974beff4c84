/* Bad options and arguments. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static const pat_total_rule twice[] = {{.name = "a"}, {.name = "a"}}, nameless[] = {{0}},
                            upside_down[] = {{"a", {true, true, 2, 1}}};

static const struct {
    pat_counter_options options;
    const char *words;
} bad_options[] = {
    {{0}, "name"},
    {{"a", .period = (pat_period)9}, "period"},
    {{"a", .keep_periods = 3}, "needs a period"},
    {{"a", .pinned_ms = 1}, "needs a period"},
    {{"a", .bounds = {.max = 5}}, "has_max"},
    {{"a", .bounds = {true, true, 2, 1}}, "above max"},
    {{"a", .idempotency_ms = PAT_OFF}, "idempotency_ms"},
    {{"a", .key_prefix = ""}, "key_prefix"},
    {{"a", .key_prefix = "p:", .period = PAT_DAILY}, "key_prefix"},
    {{"a", .total_count = 1}, "totals"},
    {{"a", .totals = twice, .total_count = 2}, "twice"},
    {{"a", .totals = nameless, .total_count = 1}, "needs a name"},
    {{"a", .totals = upside_down, .total_count = 1}, "above max"},
    {{"a", .reserved = {1}}, "reserved"},
    {{"a", .reserved = {[15] = 1}}, "reserved"},
};

TEST(bad_options_are_named) {
    MUST_REFUSE(pat_counter_new, NULL);
    for (size_t i = 0; i < COUNT_OF(bad_options); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_counter_new, &bad_options[i].options),
                        bad_options[i].words);
}

TEST(bad_arguments_send_nothing) {
    const pat_str broken = {NULL, 1};
    const pat_total same[] = {{S("a"), 1}, {S("a"), 1}}, unnamed = {broken, 1};
    int64_t value = 1;
    use((pat_counter_options){0});
    const pat_op ops[] = {
        counter_add(NULL, ANN, 1, NULL),
        counter_add(counter, broken, 1, NULL),
        counter_add_once(counter, ANN, 1, S(""), NULL),
        counter_get(NULL, ANN, NULL),
        counter_get_many(counter, NULL, 1, &value),
        counter_get_many(counter, &broken, 1, NULL),
        counter_get_many(counter, &broken, SIZE_MAX, &value),
        counter_series(counter, ANN, 0, NULL),
        counter_series(counter, ANN, -1, NULL),
        counter_series(counter, ANN, 2, NULL),
        counter_set(counter, ANN, 1, -1),
        counter_create(NULL, ANN, 1, 0, NULL),
        counter_delete(counter, broken, NULL),
        counter_add_totals(counter, ANN, same, 2, NULL),
        counter_add_totals(counter, ANN, same, 0, NULL),
        counter_add_totals(counter, ANN, &unnamed, 1, NULL),
        counter_add_totals_once(counter, ANN, same, 1, S(""), NULL),
        counter_set_totals(counter, ANN, same, 2, 0),
        counter_set_totals(counter, ANN, same, 1, -1),
        counter_get_totals(counter, ANN, NULL, 1, NULL),
        counter_list_totals(NULL, ANN, NULL),
        counter_delete_totals(counter, ANN, &broken, 1, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], PAT_EINVAL);
    EXPECT_INT(value, 0);
    EXPECT_INT(db_calls("evalsha") + db_calls("get"), 0);
}
