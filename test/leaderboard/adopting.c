/* Boards that other code writes with ZINCRBY, under keys of its own. */
#include "helpers.h"

/* Friday 2027-01-01, which is in week 53 of 2026. */
#define FRIDAY_MS INT64_C(1798761600000)
#define THIS_WEEK "board:week:2026-53"

static fake_clock time_now;

DEPLOYMENT_FIXTURE(NULL, free_boards)

static const pat_leaderboard *weekly(pat_leaderboard_options options) {
    options.key_template = "board:week:<%G-%V>";
    options.period = PAT_WEEKLY;
    options.clock = fake_clock_start(&time_now, FRIDAY_MS);
    return make_board(options);
}

static void other_code_adds(const char *key, const char *member, int points) {
    server_do(db_owner(pat_cstr(key)), "ZINCRBY %s %d %s", key, points, member);
}

/* Each of these is sent in another form. */
static void submit_in_every_way(const pat_leaderboard *board) {
    RUN_OK(db, leaderboard_submit(board, S("ann"), 1, PAT_SCORE_SET, NULL));
    RUN_OK(db, leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, NULL));
    pat_op fused[] = {leaderboard_submit(board, S("ann"), 3, PAT_SCORE_BEST, NULL),
                      leaderboard_submit(board, S("ann"), 4, PAT_SCORE_BEST, NULL)};
    RUN_ALL_OK(db, fused, COUNT_OF(fused));
    EXPECT_DOUBLE(submit(board, "ann", 1, PAT_SCORE_ADD).score, 5);
}

TEST(a_weekly_board_is_shared_with_other_code) {
    const pat_leaderboard_options nameless = {.key_template = "board:week:<%G-%V>",
                                              .period = PAT_WEEKLY,
                                              .clock = fake_clock_start(&time_now, FRIDAY_MS)};
    pat_leaderboard *const board = MUST_MAKE(pat_leaderboard_new, &nameless);
    bool found;
    other_code_adds(THIS_WEEK, "bob", 7);
    submit_in_every_way(board);
    other_code_adds(THIS_WEEK, "cy", 6);
    EXPECT_BOARD(board, "1:bob=7 2:cy=6 3:ann=5");
    EXPECT_ROWS(leaderboard_around(board, S("cy"), 1, &page), "2:cy=6");
    EXPECT_ROWS(leaderboard_between(board, 0, 5, 0, 9, &page), "3:ann=5");
    EXPECT_ROWS(leaderboard_friends(board, &S("cy"), 1, &page), "2:cy=6");
    EXPECT_INT(rank(board, "ann").rank, 3);
    RUN_OK(db, leaderboard_remove(board, S("cy"), &found));
    EXPECT(found);
    EXPECT_STR(db_only_key(""), S(THIS_WEEK));
    EXPECT_INT(db_ttl_ms(S(THIS_WEEK)), -1);
    time_now.now_ms += 3 * DAY_MS;
    fill(board, "dee=1");
    EXPECT_INT(db_keys("board:week:2027-01").count, 1);
    RUN_OK(db, leaderboard_clear(board));
    EXPECT_STR(db_only_key(""), S(THIS_WEEK));
    pat_leaderboard_free(board);
}

TEST(an_adopted_board_keeps_its_expiry_or_its_lack_of_one, .rows = 2) {
    const pat_leaderboard *board = weekly((pat_leaderboard_options){.keep_ms = row ? HOUR_MS : 0});
    other_code_adds(THIS_WEEK, "bob", 7);
    submit_in_every_way(board);
    EXPECT_INT(db_ttl_ms(S(THIS_WEEK)), -1);
    server_do(db_owner(S(THIS_WEEK)), "PEXPIRE " THIS_WEEK " %lld", (long long)(90 * DAY_MS));
    submit_in_every_way(board);
    EXPECT(db_ttl_ms(S(THIS_WEEK)) > 89 * DAY_MS);
}

TEST(keep_ms_gives_a_new_adopted_board_its_expiry) {
    submit_in_every_way(weekly((pat_leaderboard_options){.keep_ms = DAY_MS}));
    EXPECT_BETWEEN(db_ttl_ms(S(THIS_WEEK)), 4 * DAY_MS - MINUTE_MS, 4 * DAY_MS);
}

TEST(adopted_weeks_of_any_age_can_be_merged_and_summed) {
    const pat_leaderboard *boards[] = {weekly((pat_leaderboard_options){.data_name = "names"}),
                                       weekly((pat_leaderboard_options){.pinned_ms = NEW_YEAR_MS})};
    const pat_weighted_board sources[] = {{boards[0], 1}, {boards[1], 2}};
    pat_standing standing;
    other_code_adds(THIS_WEEK, "ann", 5);
    other_code_adds("board:week:2024-01", "bob", 3);
    RUN_OK(db, leaderboard_set_data(boards[0], S("ann"), S("Ann")));
    EXPECT_ROWS(leaderboard_merged_top(boards, 2, 5, &page), "1:ann=5 2:bob=3");
    EXPECT_STR(page.entries[0].data, S("Ann"));
    RUN_OK(db, leaderboard_merged_rank(boards, 2, S("bob"), &standing));
    EXPECT_INT(standing.rank, 2);
    RUN_OK(db, leaderboard_union(boards[0], sources, 2, 0, NULL));
    EXPECT_BOARD(boards[0], "1:bob=6 2:ann=5");
    EXPECT_INT(db_keys("board:").count, 2);
    EXPECT_INT(db_ttl_ms(S(THIS_WEEK)), -1);
    boards[1] = BOARD(.key = THIS_WEEK);
    RUN_FAILS(db, leaderboard_merged_top(boards, 2, 5, NULL), PAT_EINVAL);
}

static const struct {
    pat_leaderboard_options options;
    const char *reason;
} refused[] = {{{.key_template = "b", .key = "b"}, "key cannot"},
               {{.key_template = "b", .ties = PAT_TIES_LATEST}, "ties"},
               {{.key_template = "b", .ranking = PAT_RANK_DENSE}, "dense"},
               {{.key_template = "b", .half_life_ms = HOUR_MS}, "half_life_ms"},
               {{.key_template = "b:<subject>"}, "no subjects"},
               {{.key_template = "b:<%G-%V>"}, "no period"},
               {{.key_template = "b:<%Y-%V>", .period = PAT_WEEKLY}, "<%G-%V>"}};

TEST(a_template_that_cannot_work_is_refused, .rows = COUNT_OF(refused)) {
    const pat_error err = MUST_REFUSE(pat_leaderboard_new, &refused[row].options);
    EXPECT_MENTIONS(err, "key_template");
    EXPECT_MENTIONS(err, refused[row].reason);
}
