#include "helpers.h"

#include <float.h>
#include <math.h>

static const pat_leaderboard *board;

static void setup(void) {
    board = BOARD(.name = "best");
}

DEPLOYMENT_FIXTURE(setup, free_boards)

/* Leaves the rows in page, and returns how many there are. */
static size_t top(int64_t offset, size_t count) {
    pat_page_clear(&page);
    RUN_OK(db, leaderboard_top(board, offset, count, &page));
    return page.count;
}

TEST(the_highest_score_ranks_first) {
    EXPECT_INT(submit(board, "ann", 10, PAT_SCORE_SET).rank, 1);
    EXPECT_INT(submit(board, "bob", 20, PAT_SCORE_SET).rank, 1);
    pat_standing ann = rank(board, "ann"), nobody = rank(board, "nobody");
    EXPECT(ann.found && ann.rank == 2 && ann.total == 2 && ann.score == 10);
    EXPECT(!nobody.found && nobody.rank == 0 && nobody.total == 2);
}

TEST(modes_replace_add_or_keep_the_best) {
    EXPECT_DOUBLE(submit(board, "ann", -5, PAT_SCORE_BEST).score, -5);
    EXPECT_DOUBLE(submit(board, "ann", 100, PAT_SCORE_BEST).score, 100);
    EXPECT_DOUBLE(submit(board, "ann", 50, PAT_SCORE_BEST).score, 100);
    EXPECT_DOUBLE(submit(board, "ann", -0.5, PAT_SCORE_ADD).score, 99.5);
    EXPECT_DOUBLE(submit(board, "ann", 1, PAT_SCORE_SET).score, 1);
}

TEST(scores_come_back_exactly) {
    const double scores[] = {12.75, 429496729723456, 0.1, 1.0 / 3, -1e-300, DBL_MAX, -DBL_MAX, 0};
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        EXPECT_DOUBLE(submit(board, "ann", scores[i], PAT_SCORE_SET).score, scores[i]);
        EXPECT_DOUBLE(rank(board, "ann").score, scores[i]);
        EXPECT_INT(top(0, 1), 1);
        EXPECT_DOUBLE(page.entries[0].score, scores[i]);
    }
}

TEST(a_sum_that_overflows_keeps_the_score) {
    submit(board, "ann", DBL_MAX, PAT_SCORE_SET);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), DBL_MAX, PAT_SCORE_ADD, NULL), PAT_ERANGE);
    EXPECT_DOUBLE(rank(board, "ann").score, DBL_MAX);
}

TEST(a_sum_of_whole_numbers_is_never_rounded) {
    submit(board, "ann", 0x1p53 - 1, PAT_SCORE_SET);
    EXPECT_DOUBLE(submit(board, "ann", 1, PAT_SCORE_ADD).score, 0x1p53);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, NULL), PAT_ERANGE);
    EXPECT_DOUBLE(submit(board, "ann", 2, PAT_SCORE_ADD).score, 0x1p53 + 2);
}

TEST(one_refusal_spares_the_rest_of_a_batch) {
    pat_error errs[3];
    fill(board, "ann=1e308");
    pat_op ops[] = {leaderboard_submit(board, S("bob"), 1, PAT_SCORE_ADD, NULL),
                    leaderboard_submit(board, S("ann"), 1e308, PAT_SCORE_ADD, NULL),
                    leaderboard_submit(board, S("bob"), 1, PAT_SCORE_ADD, NULL)};
    EXPECT_STATUS(pat_run_all(db, ops, 3, errs), PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[1], PAT_ERANGE);
    EXPECT_DOUBLE(rank(board, "bob").score, 2);
}

TEST(the_percentile_is_the_share_not_ranked_above) {
    const pat_leaderboard *dense = BOARD(.ranking = PAT_RANK_DENSE);
    fill(dense, "a=9 b=9 c=5 d=1");
    EXPECT_DOUBLE(rank(dense, "a").percentile, 100);
    EXPECT_DOUBLE(rank(dense, "c").percentile, 50);
    EXPECT_DOUBLE(rank(dense, "d").percentile, 25);
}

TEST(a_window_stays_full_at_either_end) {
    fill(board, "a=10 b=9 c=8 d=7 e=6 f=5 g=4 h=3 i=2 j=1");
    EXPECT_ROWS(leaderboard_around(board, S("b"), 4, &page), "1:a=10 2:b=9 3:c=8 4:d=7");
    EXPECT_ROWS(leaderboard_around(board, S("e"), 3, &page), "4:d=7 5:e=6 6:f=5");
    EXPECT_ROWS(leaderboard_around(board, S("j"), 3, &page), "8:h=3 9:i=2 10:j=1");
    EXPECT_ROWS(leaderboard_around(board, S("nobody"), 3, &page), "");
    EXPECT_INT(page.total, 10);
}

TEST(a_page_may_list_thousands_of_friends, .rows = 2) {
    enum { MEMBERS = 3900 };
    static pat_str members[PAT_MAX_BATCH];
    const size_t count = row && !db_is_managed() ? PAT_MAX_BATCH : MEMBERS;
    server_do(db_owner(S("best:board")), "EVAL %s 1 best:board %d",
              "for i = 1, ARGV[1] do redis.call('ZADD', KEYS[1], i, i) end", (int)count);
    for (size_t i = 0; i < count; i++)
        members[i] = pat_cstr(text("%zu", i + 1));
    RUN_OK(db, leaderboard_friends(BOARD(.data_name = "names"), members, count, &page));
    EXPECT_INT(page.count, count);
    for (size_t i = 0; i < count; i++) {
        EXPECT_INT(page.entries[i].rank, i + 1);
        EXPECT_DOUBLE(page.entries[i].score, (double)(count - i));
        EXPECT(!page.entries[i].data.ptr);
    }
}

TEST(a_cap_drops_the_worst) {
    const pat_leaderboard *times = BOARD(.lowest_wins = true, .max_members = 2);
    fill(times, "a=60 b=70");
    const pat_standing slowest = submit(times, "c", 80, PAT_SCORE_SET);
    EXPECT(!slowest.found && slowest.total == 2);
    EXPECT_BOARD(times, "1:a=60 2:b=70");
}

TEST(a_lowered_cap_applies_at_the_next_write) {
    fill(board, "a=5 b=4 c=3 d=2");
    EXPECT_INT(submit(BOARD(.max_members = 2), "e", 9, PAT_SCORE_SET).total, 2);
    EXPECT_BOARD(board, "1:e=9 2:a=5");
}

TEST(an_existing_sorted_set_can_be_adopted) {
    server_do(db_owner(S("board:global")), "ZADD board:global 3 ann 7 bob");
    const pat_leaderboard *adopted = BOARD(.key = "board:global");
    fill(adopted, "cy=5");
    EXPECT_BOARD(adopted, "1:bob=7 2:cy=5 3:ann=3");
    EXPECT_STR(db_only_key(""), S("board:global"));
    EXPECT_MENTIONS(MUST_REFUSE(pat_leaderboard_new,
                                &(pat_leaderboard_options){.key = "k", .period = PAT_DAILY}),
                    "bare sorted set");
}

TEST(an_empty_page_still_has_the_total) {
    EXPECT_INT(top(0, 10), 0);
    EXPECT_INT(db_keys("").count, 0);
    submit(board, "ann", 1, PAT_SCORE_SET);
    EXPECT(top(0, 0) == 0 && page.total == 1);
    EXPECT(top(INT64_MAX, PAT_MAX_BATCH) == 0 && page.total == 1);
}

TEST(a_default_board_is_a_bare_sorted_set) {
    submit(board, "ann", 1, PAT_SCORE_SET);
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
    submit(board, "ann", 1, PAT_SCORE_SET);
    db_set_full(true);
    RUN_FAILS(db, leaderboard_submit(board, S("bob"), 2, PAT_SCORE_SET, NULL), PAT_EFULL);
    EXPECT(rank(board, "ann").rank == 1 && top(0, 10) == 1);
    RUN_OK(db, leaderboard_remove(board, S("ann"), NULL));
    RUN_OK(db, leaderboard_clear(board));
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
    RUN_FAILS(db, leaderboard_around(board, S("ann"), SIZE_MAX, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_between(board, NAN, 1, 0, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_between(board, 2, 1, 0, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_friends(board, NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, leaderboard_set_data(board, S("ann"), S("Ann")), PAT_EINVAL);
    MUST_REFUSE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "a", .keep_ms = 1});
    MUST_REFUSE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "a", .half_life_ms = 9});
    pat_page_clear(NULL);
    EXPECT_INT(db_keys("").count, 0);
}
