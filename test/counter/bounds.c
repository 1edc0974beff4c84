/* Bounds, against a model in 128-bit arithmetic too. */
#include "helpers.h"

#include <stdatomic.h>

__extension__ typedef __int128 wide;

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

TEST(a_bound_refuses_the_whole_add) {
    use((pat_counter_options){.bounds = {.has_min = true, .has_max = true, .max = 10}});
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add(counter, ANN, -1, NULL), PAT_ERANGE), "minimum");
    EXPECT_INT(db_keys("").count, 0);
    EXPECT_INT(add(ANN, 8), 8);
    EXPECT_MENTIONS(RUN_FAILS(db, counter_add(counter, ANN, 3, NULL), PAT_ERANGE), "is 8");
    EXPECT_INT(add(ANN, 2), 10);
    EXPECT_INT(add(ANN, -10), 0);
    RUN_FAILS(db, counter_set(counter, ANN, 11, 0), PAT_EINVAL);
}

TEST(a_count_outside_new_bounds_can_come_back) {
    use((pat_counter_options){0});
    add(ANN, 100);
    use((pat_counter_options){.bounds = {.has_max = true, .max = 10}});
    RUN_FAILS(db, counter_add(counter, ANN, 1, NULL), PAT_ERANGE);
    EXPECT_INT(add(ANN, 0), 100);
    EXPECT_INT(add(ANN, -1), 99);
}

static void buy(size_t index, void *sold) {
    (void)index;
    for (int i = 0; i < 50; i++) {
        const pat_status status = pat_run(db, counter_add(counter, ANN, -1, NULL), NULL);
        EXPECT(status == PAT_OK || status == PAT_ERANGE);
        atomic_fetch_add((atomic_int *)sold, status == PAT_OK);
    }
}

TEST(rivals_cannot_oversell, .threaded = true) {
    atomic_int sold = 0;
    use((pat_counter_options){.bounds = {.has_min = true}});
    RUN_OK(db, counter_set(counter, ANN, 150, 0));
    threads_join(threads_start(8, buy, &sold));
    EXPECT_INT(sold, 150);
    EXPECT_INT(get(ANN), 0);
}

static bool fits(wide value) {
    return value >= INT64_MIN && value <= INT64_MAX;
}

static int64_t near(rng *random, wide centre) {
    const wide value = centre + rng_between(random, -2, 2);
    return fits(value) ? (int64_t)value : value < 0 ? INT64_MIN : INT64_MAX;
}

/* Where doubles lose digits, and where the number of digits changes. */
static int64_t awkward(rng *random) {
    static const int64_t edges[] = {0, INT64_C(1) << 53, INT64_C(100000000000000),
                                    INT64_C(1000000000000000000), INT64_MAX};
    const wide edge = edges[rng_between(random, 0, COUNT_OF(edges) - 1)];
    return near(random, rng_chance(random, 50) ? edge : -edge);
}

enum { PLAIN, ONCE, TOTAL, WAYS };

static pat_status add_by(int way, pat_str subject, int64_t delta, int serial, int64_t *value) {
    const pat_total total = {S("n"), delta};
    pat_counter_receipt receipt;
    if (way == PLAIN)
        return pat_run(db, counter_add(counter, subject, delta, value), NULL);
    if (way == TOTAL)
        return pat_run(db, counter_add_totals(counter, subject, &total, 1, value), NULL);
    const pat_status status = pat_run(
        db, counter_add_once(counter, subject, delta, pat_cstr(text("%d", serial)), &receipt),
        NULL);
    *value = receipt.value;
    return status;
}

TEST(every_add_is_exact, .rows = WAYS) {
    rng random = rng_new((uint64_t)row);
    for (int round = 0; round < 40; round++) {
        const int64_t a = awkward(&random), b = awkward(&random);
        const bool bounded = round % 4 != 0;
        const int64_t min = !bounded ? INT64_MIN : a < b ? a : b;
        const int64_t max = !bounded ? INT64_MAX : a < b ? b : a;
        use((pat_counter_options){.bounds = {bounded, bounded, bounded * min, bounded * max}});
        const pat_str subject = pat_cstr(text("%d", round));
        int64_t model = 0, value;
        for (int i = 0; i < 30; i++) {
            const int64_t delta =
                rng_chance(&random, 30)
                    ? awkward(&random)
                    : near(&random, (wide)(rng_chance(&random, 50) ? min : max) - model);
            const wide sum = (wide)model + delta;
            const bool refused = (delta > 0 && sum > max) || (delta < 0 && sum < min);
            EXPECT_STATUS(add_by(row, subject, delta, i, &value), refused ? PAT_ERANGE : PAT_OK);
            model = refused ? model : (int64_t)sum;
            EXPECT_INT(value, refused ? 0 : model);
        }
    }
}
