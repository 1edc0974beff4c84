/* Adds that need no script, and adds that are merged into one for each counter. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

enum { BURST = 60 };

#define MAX_EXACT (INT64_C(1) << 53)

static const pat_counter_options kinds[] = {
    {.period = PAT_ALL_TIME},
    {.period = PAT_DAILY},
    {.bounds = {.has_min = true, .has_max = true, .min = -100, .max = 100}},
    {.bounds = {.has_min = true, .min = -MAX_EXACT}, .period = PAT_DAILY}};

static void use_kind(size_t index) {
    pat_counter_options options = kinds[index];
    options.clock = test_clock;
    options.shards = 1; /* So that subjects are merged with each other on a cluster too. */
    use(options);
}

/* Runs a burst of random adds on two subjects, whose counters start near one of the edges. */
static void expect_burst_to_match_model(pat_client *client, const pat_bounds *bounds, rng *random) {
    const int64_t min = bounds->has_min ? bounds->min : INT64_MIN,
                  max = bounds->has_max ? bounds->max : INT64_MAX;
    const int64_t edges[] = {0, 0, min + 40, max - 40, MAX_EXACT, -MAX_EXACT, 4 * MAX_EXACT};
    const pat_str subjects[] = {ANN, BOB};
    int64_t model[2], wanted[BURST], values[BURST];
    pat_status statuses[BURST];
    pat_op ops[BURST];
    pat_error errs[BURST];
    for (size_t i = 0; i < COUNT_OF(model); i++) {
        model[i] = edges[rng_between(random, 0, COUNT_OF(edges) - 1)] + rng_between(random, -9, 9);
        if (model[i] < min || model[i] > max)
            model[i] = 0;
        RUN_OK(db, model[i] ? counter_set(counter, subjects[i], model[i], 0)
                            : counter_delete(counter, subjects[i], NULL));
    }
    const bool ones = rng_chance(random, 20);
    for (size_t i = 0; i < BURST; i++) {
        const size_t which = rng_chance(random, 50);
        const int64_t delta = ones ? 1 : 2 * rng_between(random, -12, 12);
        int64_t sum;
        const bool fits =
            !__builtin_add_overflow(model[which], delta, &sum) && sum >= min && sum <= max;
        statuses[i] = fits ? PAT_OK : PAT_ERANGE;
        wanted[i] = fits ? (model[which] = sum) : 0;
        ops[i] = counter_add(counter, subjects[which], delta, &values[i]);
    }
    const pat_status status = pat_run_all(client, ops, BURST, errs);
    for (size_t i = 0; i < BURST; i++) {
        EXPECT_OUTCOME(errs[i], statuses[i]);
        EXPECT(statuses[i] == PAT_OK || status != PAT_OK);
        EXPECT_INT(values[i], wanted[i]);
    }
    EXPECT_INT(get(ANN), model[0]);
    EXPECT_INT(get(BOB), model[1]);
}

TEST(merged_adds_match_a_model, .rows = COUNT_OF(kinds)) {
    rng random = rng_new((uint64_t)row);
    use_kind((size_t)row);
    for (int round = 0; round < 60; round++)
        expect_burst_to_match_model(db, &kinds[row].bounds, &random);
}

TEST(values_beyond_a_double_are_exact_without_get, .rows = 2) {
    pat_client *const client = db_client_with("-get");
    rng random = rng_new((uint64_t)row);
    use_kind((size_t)row);
    for (int round = 0; round < 30; round++)
        expect_burst_to_match_model(client, &kinds[row].bounds, &random);
    pat_client_free(client);
}

static void run_burst(pat_client *client, int64_t delta, pat_status wanted) {
    pat_op ops[BURST];
    pat_error errs[BURST];
    for (size_t i = 0; i < BURST; i++)
        ops[i] = counter_add(counter, ANN, delta, NULL);
    EXPECT_INT(pat_run_all(client, ops, BURST, errs) == PAT_OK, wanted == PAT_OK);
    for (size_t i = 0; i < BURST; i++)
        EXPECT_OUTCOME(errs[i], wanted);
}

TEST(a_burst_on_one_counter_is_one_increment, .rows = COUNT_OF(kinds)) {
    use_kind((size_t)row);
    add(ANN, 2);
    db_do("CONFIG RESETSTAT");
    run_burst(db, 1, PAT_OK);
    EXPECT_INT(db_calls("incr") + db_calls("incrby"), 1);
    EXPECT_INT(get(ANN), 2 + BURST);
}

TEST(a_burst_gives_a_new_counter_its_expiry, .rows = 2) {
    use_kind(row ? 3 : 1);
    run_burst(db, 1, PAT_OK);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), 39 * DAY_MS, 41 * DAY_MS);
}

TEST(a_counter_without_expiry_or_bounds_needs_no_script) {
    const pat_total total = {S("n"), 2};
    int64_t value;
    use((pat_counter_options){0});
    RUN_OK(db, counter_set(counter, ANN, 1, HOUR_MS));
    EXPECT_INT(add(ANN, 1) + add(ANN, 3), 2 + 5);
    RUN_OK(db, counter_add_totals(counter, ANN, &total, 1, &value));
    EXPECT_INT(value, 2);
    EXPECT_INT(db_calls("evalsha") + db_calls("eval"), 0);
}

TEST(a_burst_obeys_the_acl_as_single_adds_do, .rows = 2 * COUNT_OF(kinds)) {
    const bool may_incr = row % 2;
    pat_client *const client = db_client_with(may_incr ? "-incrby" : "-incr");
    use_kind((size_t)row / 2);
    add(ANN, 2);
    run_burst(client, 1, may_incr ? PAT_OK : PAT_EAUTH);
    run_burst(client, -1, may_incr ? PAT_EAUTH : PAT_OK);
    EXPECT_INT(get(ANN), may_incr ? 2 + BURST : 2 - BURST);
    pat_client_free(client);
}

/* The counter is 0, so its value alone does not tell that it exists. */
TEST(only_a_new_counter_needs_the_right_to_set_an_expiry, .rows = 2) {
    pat_client *const client = db_client_with("-pexpire -pexpireat");
    use_kind(row ? 3 : 1);
    RUN_FAILS(client, counter_add(counter, ANN, 1, NULL), PAT_EAUTH);
    run_burst(client, 1, PAT_EAUTH);
    EXPECT_INT(db_keys("").count, 0);
    add(ANN, 0);
    RUN_OK(client, counter_add(counter, ANN, 2, NULL));
    add(ANN, -2);
    run_burst(client, 1, PAT_OK);
    EXPECT_INT(get(ANN), BURST);
    pat_client_free(client);
}
