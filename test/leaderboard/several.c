/* Unions and merged reads. */
#include "helpers.h"

#include <math.h>

DEPLOYMENT_FIXTURE(NULL, free_boards)

static int64_t unite(const pat_leaderboard *into, const pat_leaderboard *a, double weight,
                     const pat_leaderboard *b, int64_t ttl_ms) {
    int64_t total;
    RUN_OK(db, leaderboard_union(into, (const pat_weighted_board[]){{a, weight}, {b, 1}}, 2, ttl_ms,
                                 &total));
    return total;
}

/* Members 0 to count - 1, each with its number as its score. */
static const pat_leaderboard *numbered(const char *key, int count) {
    server_do(db_owner(pat_cstr(key)), "EVAL %s 1 %s %d",
              "for i = 0, ARGV[1] - 1 do redis.call('ZADD', KEYS[1], i, i) end", key, count);
    return BOARD(.key = key);
}

TEST(a_union_weighs_and_replaces) {
    const pat_leaderboard *a = BOARD(.name = "a"), *b = BOARD(.name = "b", .lowest_wins = true),
                          *sum = BOARD(.name = "sum");
    fill(a, "ann=1 bob=2");
    fill(b, "bob=10 cy=0.25");
    fill(sum, "stale=99");
    EXPECT_INT(unite(sum, a, 0.5, b, MINUTE_MS), 3);
    EXPECT_BOARD(sum, "1:bob=11 2:ann=0.5 3:cy=0.25");
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("sum")), 1, MINUTE_MS);
    unite(sum, sum, 2, a, 0);
    EXPECT_BOARD(sum, "1:bob=24 2:ann=2 3:cy=0.5");
    EXPECT_INT(db_ttl_ms(db_only_key("sum")), -1);
    EXPECT_INT(unite(sum, BOARD(.name = "none"), 1, BOARD(.name = "nothing"), 0), 0);
    EXPECT_INT(db_keys("sum").count, 0);
}

TEST(a_union_keeps_the_order_of_ties) {
    const pat_leaderboard *a = BOARD(.name = "a", .ties = PAT_TIES_LATEST),
                          *b = BOARD(.name = "b", .ties = PAT_TIES_EARLIEST),
                          *sum = BOARD(.name = "sum", .ties = PAT_TIES_EARLIEST,
                                       .ranking = PAT_RANK_DENSE);
    fill(a, "z=1 low=1");
    fill(a, "m=2");
    fill(a, "a=2");
    fill(b, "z=1");
    unite(sum, a, 1, b, 0);
    EXPECT_BOARD(sum, "1:m=2 1:a=2 1:z=2 2:low=1");
    EXPECT_INT(db_keys("sum").count, 3);
}

TEST(a_large_union_is_trimmed_in_steps, .rows = 2) {
    const pat_leaderboard *sum =
        BOARD(.name = "sum", .max_members = 2, .ranking = row ? PAT_RANK_DENSE : PAT_RANK_ORDINAL);
    EXPECT_INT(unite(sum, numbered("a", row ? 1500 : 6000), -1, numbered("b{x}", 3), 0), 2);
    EXPECT_BOARD(sum, row ? "1:2=0 1:1=0" : "1:2=0 2:1=0");
}

TEST(a_union_that_fails_leaves_the_board_and_no_staging_keys, .rows = 2) {
    const pat_leaderboard *a = BOARD(.name = "a"), *sum = BOARD(.name = "sum");
    fill(a, "ann=1e308");
    fill(sum, "kept=1");
    const pat_weighted_board sources[] = {{a, row ? 1 : 2}, {a, 1}};
    RUN_FAILS(db, leaderboard_union(sum, sources, 2, 0, NULL), PAT_ERANGE);
    EXPECT_BOARD(sum, "1:kept=1");
    EXPECT_INT(db_keys("sum").count, 1);
}

static const char *const tagged_keys[] = {"{game}:top", "top:{game}", "}a{b}c}"};

TEST(a_union_may_replace_an_adopted_key_with_a_hash_tag, .rows = COUNT_OF(tagged_keys)) {
    const pat_leaderboard *sum = BOARD(.key = tagged_keys[row]);
    EXPECT_INT(unite(sum, numbered("a", 2), 2, sum, 0), 2);
    EXPECT_BOARD(sum, "1:1=2 2:0=0");
    EXPECT_INT(db_keys("").count, 2);
}

TEST(a_union_never_replaces_a_key_of_another_type) {
    const pat_weighted_board source = {numbered("a", 3), 1};
    server_do(db_owner(S("words")), "SET words text");
    RUN_FAILS(db, leaderboard_union(BOARD(.key = "words"), &source, 1, 0, NULL), PAT_EDATA);
    EXPECT_STR(db_only_key("words"), S("words"));
    RUN_FAILS(db, leaderboard_union(BOARD(.key = "stray}"), &source, 1, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_union(BOARD(.key = "{stray"), &source, 1, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_union(BOARD(.key = "a{}b"), &source, 1, 0, NULL), PAT_EINVAL);
}

TEST(a_source_of_another_type_leaves_no_doubt, .rows = 2) {
    const pat_leaderboard *sum = BOARD(.name = "sum");
    const pat_weighted_board sources[] = {{numbered("a", 3), 1}, {BOARD(.key = "words"), 1}};
    fill(sum, "kept=1");
    server_do(db_owner(S("words")), "SET words text");
    RUN_FAILS(db, leaderboard_union(sum, sources + row, 2 - (size_t)row, 0, NULL), PAT_EDATA);
    EXPECT_BOARD(sum, "1:kept=1");
}

enum { LARGE = 4000 };
static const pat_leaderboard *shared[2];
static _Atomic bool united;

static void build_or_watch(size_t index, void *arg) {
    (void)arg;
    if (index == 0) {
        unite(shared[0], shared[1], 1, shared[1], 0);
        united = true;
    }
    while (!united) {
        const int64_t total = rank(shared[0], "7").total;
        EXPECT(total == 1 || total == LARGE);
    }
}

TEST(readers_never_see_half_a_union, .threaded = true) {
    shared[0] = BOARD(.name = "sum");
    shared[1] = numbered("a", LARGE);
    fill(shared[0], "old=1");
    threads_join(threads_start(2, build_or_watch, NULL));
    EXPECT_DOUBLE(rank(shared[0], "7").score, 14);
}

TEST(regions_read_as_one_board) {
    const pat_leaderboard *const regions[] = {BOARD(.name = "eu", .data_name = "eu"),
                                              BOARD(.name = "us"),
                                              BOARD(.name = "asia", .data_name = "asia")};
    fill(regions[0], "a=9 d=5 g=1");
    fill(regions[1], "b=8 e=5");
    fill(regions[2], "c=7 f=5");
    RUN_OK(db, leaderboard_set_data(regions[2], S("f"), S("Eff")));
    EXPECT_ROWS(leaderboard_merged_top(regions, 3, 5, &page), "1:a=9 2:b=8 3:c=7 4:f=5 5:e=5");
    EXPECT(page.total == 7 && page.entries[1].board == 1 && !page.entries[0].data.ptr);
    EXPECT_STR(page.entries[3].data, S("Eff"));
    pat_standing standing;
    RUN_OK(db, leaderboard_merged_rank(regions, 3, S("e"), &standing));
    EXPECT(standing.rank == 5 && standing.total == 7 && standing.score == 5);
    RUN_OK(db, leaderboard_merged_rank(regions, 3, S("nobody"), &standing));
    EXPECT(!standing.found && standing.total == 7);
}

TEST(boards_that_cannot_be_combined_are_refused) {
    const pat_leaderboard *high = BOARD(.name = "a"), *dense = BOARD(.ranking = PAT_RANK_DENSE);
    const pat_leaderboard *const pairs[][2] = {
        {high, BOARD(.lowest_wins = true)}, {high, high}, {high, NULL}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        RUN_FAILS(db, leaderboard_merged_top(pairs[i], 2, 1, NULL), PAT_EINVAL);
        RUN_FAILS(db, leaderboard_merged_rank(pairs[i], 2, S("a"), NULL), PAT_EINVAL);
    }
    RUN_FAILS(db, leaderboard_merged_top(NULL, 0, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_merged_rank(&dense, 1, S("a"), NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_union(high, &(pat_weighted_board){high, NAN}, 1, 0, NULL),
              PAT_EINVAL);
    RUN_FAILS(db, leaderboard_union(high, &(pat_weighted_board){high, 1}, 1, -5, NULL), PAT_EINVAL);
}
