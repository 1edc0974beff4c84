#include "support/test.h"

#include <float.h>
#include <math.h>

static pat_leaderboard *board;
static pat_page page;

static void setup(void) {
    board = MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "best"});
}

static void teardown(void) {
    pat_page_clear(&page);
    pat_leaderboard_free(board);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static pat_standing submit(pat_str member, double score, pat_score_mode mode) {
    pat_standing standing;
    RUN_OK(db, leaderboard_submit(board, member, score, mode, &standing));
    return standing;
}

static pat_standing rank(pat_str member) {
    pat_standing standing;
    RUN_OK(db, leaderboard_rank(board, member, &standing));
    return standing;
}

/* Leaves the rows in page, and returns how many there are. */
static size_t top(int64_t offset, size_t count) {
    pat_page_clear(&page);
    RUN_OK(db, leaderboard_top(board, offset, count, &page));
    return page.count;
}

TEST(the_highest_score_ranks_first) {
    EXPECT_INT(submit(S("ann"), 10, PAT_SCORE_SET).rank, 1);
    EXPECT_INT(submit(S("bob"), 20, PAT_SCORE_SET).rank, 1);
    pat_standing ann = rank(S("ann")), nobody = rank(S("nobody"));
    EXPECT(ann.found && ann.rank == 2 && ann.total == 2 && ann.score == 10);
    EXPECT(!nobody.found && nobody.rank == 0 && nobody.total == 2);
}

TEST(modes_replace_add_or_keep_the_best) {
    EXPECT_DOUBLE(submit(S("ann"), -5, PAT_SCORE_BEST).score, -5);
    EXPECT_DOUBLE(submit(S("ann"), 100, PAT_SCORE_BEST).score, 100);
    EXPECT_DOUBLE(submit(S("ann"), 50, PAT_SCORE_BEST).score, 100);
    EXPECT_DOUBLE(submit(S("ann"), -0.5, PAT_SCORE_ADD).score, 99.5);
    EXPECT_DOUBLE(submit(S("ann"), 1, PAT_SCORE_SET).score, 1);
}

TEST(scores_come_back_exactly) {
    const double scores[] = {12.75, 429496729723456, 0.1, 1.0 / 3, -1e-300, DBL_MAX, -DBL_MAX, 0};
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        EXPECT_DOUBLE(submit(S("ann"), scores[i], PAT_SCORE_SET).score, scores[i]);
        EXPECT_DOUBLE(rank(S("ann")).score, scores[i]);
        EXPECT_INT(top(0, 1), 1);
        EXPECT_DOUBLE(page.entries[0].score, scores[i]);
    }
}

TEST(a_sum_that_overflows_keeps_the_score) {
    submit(S("ann"), DBL_MAX, PAT_SCORE_SET);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), DBL_MAX, PAT_SCORE_ADD, NULL), PAT_ERANGE);
    EXPECT_DOUBLE(rank(S("ann")).score, DBL_MAX);
}

TEST(pages_agree_with_ranks_through_ties) {
    enum { MEMBERS = 60, PAGE = 7 };
    rng random = rng_new(1);
    for (int i = 0; i < MEMBERS; i++) {
        const char member[] = {'{', '\0', (char)i, '\xff'};
        submit((pat_str){member, sizeof member}, (double)rng_between(&random, -5, 5),
               PAT_SCORE_SET);
    }
    int64_t rows = 0;
    double previous = INFINITY;
    while (top(rows, PAGE) > 0) {
        EXPECT_INT(page.total, MEMBERS);
        for (const pat_entry *entry = page.entries; entry < page.entries + page.count; entry++) {
            EXPECT_INT(entry->rank, ++rows);
            EXPECT_INT(rank(entry->member).rank, rows);
            EXPECT(entry->score <= previous);
            previous = entry->score;
        }
    }
    EXPECT_INT(rows, MEMBERS);
}

TEST(an_empty_page_still_has_the_total) {
    EXPECT_INT(top(0, 10), 0);
    EXPECT_INT(db_keys("").count, 0);
    submit(S("ann"), 1, PAT_SCORE_SET);
    EXPECT(top(0, 0) == 0 && page.total == 1);
    EXPECT(top(INT64_C(1) << 52, PAT_MAX_BATCH) == 0 && page.total == 1);
}

TEST(a_default_board_is_a_bare_sorted_set) {
    submit(S("ann"), 1, PAT_SCORE_SET);
    pat_str key = db_only_key("best");
    server_do(db_owner(key), "ZADD %b 7 bob", key.ptr, key.len);
    EXPECT_INT(top(0, 10), 2);
    EXPECT_STR(page.entries[0].member, S("bob"));
    EXPECT_INT(db_ttl_ms(key), -1);

    server_do(db_owner(key), "SET %b words", key.ptr, key.len);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), 1, PAT_SCORE_SET, NULL), PAT_EDATA);
    RUN_FAILS(db, leaderboard_rank(board, S("ann"), NULL), PAT_EDATA);
    RUN_FAILS(db, leaderboard_top(board, 0, 1, NULL), PAT_EDATA);
}

TEST(a_pipeline_sees_its_own_writes_in_order) {
    pat_standing before, between, after;
    pat_op ops[] = {leaderboard_rank(board, S("ann"), &before),
                    leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, NULL),
                    leaderboard_rank(board, S("ann"), &between),
                    leaderboard_submit(board, S("ann"), 2, PAT_SCORE_ADD, NULL),
                    leaderboard_rank(board, S("ann"), &after)};
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(!before.found && between.score == 1 && after.score == 3);
}

TEST(a_full_server_still_answers_reads) {
    submit(S("ann"), 1, PAT_SCORE_SET);
    db_set_full(true);
    RUN_FAILS(db, leaderboard_submit(board, S("bob"), 2, PAT_SCORE_SET, NULL), PAT_EFULL);
    EXPECT(rank(S("ann")).rank == 1 && top(0, 10) == 1);
}

TEST(bad_options_and_arguments_are_refused) {
    MUST_REFUSE(pat_leaderboard_new, NULL);
    MUST_REFUSE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "{best}"});
    MUST_REFUSE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "a", .ties = (pat_ties)9});
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), NAN, PAT_SCORE_SET, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), INFINITY, PAT_SCORE_SET, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), 1, (pat_score_mode)9, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_rank(NULL, S("ann"), NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_top(board, -1, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_top(board, 0, PAT_MAX_BATCH + 1, NULL), PAT_EINVAL);
    pat_page_clear(NULL);
    EXPECT_INT(db_keys("").count, 0);
}
