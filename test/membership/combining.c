/* Intersections and unions of sets that hold still. */
#include "helpers.h"

#include <stdatomic.h>

static const pat_str result_key = {"tags:set{:result}", 17};

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static void expect_result(const int *sets_with, int least, int64_t counted, int64_t stored) {
    static int times[UNIVERSE];
    int64_t size = 0;
    scan_all(db, "result", times);
    for (int i = 0; i < UNIVERSE; i++) {
        EXPECT_INT(times[i], sets_with[i] >= least);
        size += times[i];
    }
    EXPECT_INT(counted, size);
    EXPECT_INT(stored, size);
}

TEST(results_match_a_model) {
    static const int chances[] = {0, 1, 3, 30, 70, 100};
    static int sets_with[UNIVERSE];
    static pat_str members[UNIVERSE];
    rng random = rng_new(1);
    for (int round = 0; round < 16; round++) {
        const int count = round % 4 + 1;
        pat_set sets[4];
        memset(sets_with, 0, sizeof sets_with);
        for (int s = 0; s < count; s++) {
            const int chance = chances[rng_between(&random, 0, COUNT_OF(chances) - 1)];
            size_t size = 0;
            for (int i = 0; i < UNIVERSE; i++)
                if (rng_chance(&random, chance)) {
                    members[size++] = member_for(i);
                    sets_with[i]++;
                }
            sets[s] = set_named(text("%d/%d", round, s));
            add_all(db, sets[s].subject, members, size);
        }
        const pat_set into = set_named("result");
        int64_t counted, stored;
        RUN_OK(db, membership_count_intersection(sets, (size_t)count, &counted));
        RUN_OK(db, membership_store_intersection(into, sets, (size_t)count, 0, &stored));
        expect_result(sets_with, count, counted, stored);
        RUN_OK(db, membership_count_union(sets, (size_t)count, &counted));
        RUN_OK(db, membership_store_union(into, sets, (size_t)count, 0, &stored));
        expect_result(sets_with, 1, counted, stored);
    }
    EXPECT_INT(db_keys("tags:set-draft").count, 0);
}

TEST(a_result_replaces_the_set_and_its_expiry) {
    const pat_set sets[] = {set_named("result"), set_named("a"), set_named("a"), set_named("none")};
    int64_t size;
    fill(db, "result", 0, 10);
    fill(db, "a", 5, 20);
    RUN_OK(db, membership_count_union(sets, 4, &size));
    EXPECT_INT(size, 20);
    RUN_OK(db, membership_store_intersection(sets[0], sets, 3, HOUR_MS, &size));
    EXPECT_INT(size, 5);
    EXPECT_BETWEEN(db_ttl_ms(result_key), HOUR_MS - PATIENCE_MS, HOUR_MS);
    RUN_OK(db, membership_store_union(sets[0], sets, 4, 0, &size));
    EXPECT_INT(size, 15);
    EXPECT_INT(db_ttl_ms(result_key), -1);
    RUN_OK(db, membership_store_intersection(sets[0], sets, 4, 0, &size));
    EXPECT_INT(size, 0);
    EXPECT_STR(db_only_key(""), S("tags:set{:a}"));
}

TEST(large_members_make_small_pages) {
    enum { MEMBERS = 400, LENGTH = 16384 };
    char *const bytes = allocate(MEMBERS + LENGTH);
    const pat_set set = set_named("large");
    pat_str members[MEMBERS];
    int64_t size;
    rng random = rng_new(2);
    rng_fill(&random, bytes, MEMBERS + LENGTH);
    for (int i = 0; i < MEMBERS; i++)
        members[i] = (pat_str){bytes + i, LENGTH};
    RUN_OK(db, membership_add(family, set.subject, members, MEMBERS, NULL));
    RUN_OK(db, membership_store_union(set_named("result"), &set, 1, 0, &size));
    EXPECT_INT(size, MEMBERS);
    EXPECT(db_calls("sscan") > 6);
    free(bytes);
}

TEST(other_data_is_an_error_and_is_kept) {
    const pat_set sets[] = {set_named("a"), set_named("result")};
    fill(db, "a", 0, 10);
    server_do(db_owner(result_key), "SET %s 7", result_key.ptr);
    RUN_FAILS(db, membership_count_union(sets, 2, NULL), PAT_EDATA);
    RUN_FAILS(db, membership_store_union(sets[1], sets, 1, 0, NULL), PAT_EDATA);
    EXPECT_INT(server_integer(db_owner(result_key), "GET %s", result_key.ptr), 7);
    EXPECT_INT(db_keys("").count, 2);
}

static void watch_result(size_t index, void *done) {
    (void)index;
    while (!*(atomic_bool *)done) {
        const int64_t size = size_of(db, "result");
        EXPECT(size == 2000 || size == UNIVERSE);
    }
}

TEST(readers_never_see_half_a_result, .threaded = true) {
    const pat_set sets[] = {set_named("a"), set_named("b")}, into = set_named("result");
    atomic_bool done = false;
    fill(db, "a", 0, 4000);
    fill(db, "b", 2000, UNIVERSE);
    fill(db, "result", 0, 2000);
    thread_group *const readers = threads_start(1, watch_result, &done);
    for (int i = 0; i < 3; i++) {
        RUN_OK(db, membership_store_union(into, sets, 2, 0, NULL));
        RUN_OK(db, membership_store_intersection(into, sets, 2, 0, NULL));
    }
    done = true;
    threads_join(readers);
}
