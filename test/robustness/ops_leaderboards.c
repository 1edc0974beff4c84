#include "catalogue.h"

#include "support/fake_clock.h"

HANDLE_TYPE(pat_leaderboard)

static const pat_leaderboard_options variants[] = {
    {.data_name = "names"},
    {.ties = PAT_TIES_EARLIEST,
     .ranking = PAT_RANK_COMPETITION,
     .lowest_wins = true,
     .max_members = 5},
    {.ranking = PAT_RANK_DENSE, .period = PAT_DAILY, .half_life_ms = HOUR_MS},
    {.period = PAT_DAILY},
    {.max_members = 4},
    {.ties = PAT_TIES_LATEST, .ranking = PAT_RANK_DENSE, .max_members = 4}};

static const pat_leaderboard *east, *boards[2];
static pat_weighted_board weighted[2];
static const pat_str friends[] = {{"m3", 2}, {"nobody", 6}, {"m1", 2}, {"m2", 2}};
static bool has_data;

static void open_handles(size_t variant) {
    static fake_clock clock;
    pat_leaderboard_options options = variants[variant];
    if (options.period != PAT_ALL_TIME)
        options.clock = fake_clock_start(&clock, NEW_YEAR_MS);
    for (size_t i = 0; i < 2; i++) {
        options.name = i ? "west" : "east";
        boards[i] = HANDLE(pat_leaderboard, &options);
        weighted[i] = (pat_weighted_board){boards[i], 1.5};
    }
    east = boards[0];
    has_data = options.data_name;
}

/* m1 is on both boards. */
static void fill(void) {
    pat_op ops[9];
    for (size_t i = 0; i < 8; i++)
        ops[i] = pat_leaderboard_submit(boards[i / 4], member_at(i == 7 ? 1 : i), (double)(i % 3),
                                        PAT_SCORE_SET, NULL);
    ops[8] = has_data ? pat_leaderboard_set_data(east, S("m1"), S("Ann")) : pat_ping();
    store_all(ops, COUNT_OF(ops));
}

STAGE(COUNT_OF(variants), open_handles, fill)

OPERATION(a_standing, pat_leaderboard_submit(east, S("m1"), 0.5, PAT_SCORE_ADD, out))
OPERATION(a_standing, pat_leaderboard_submit(east, S("new"), 7, PAT_SCORE_BEST, out))
OPERATION(nothing, pat_leaderboard_submit(east, S("m1"), 7, PAT_SCORE_SET, NULL))
OPERATION(nothing, pat_leaderboard_submit(east, S("m1"), 7, PAT_SCORE_ADD, NULL))
OPERATION(nothing, pat_leaderboard_submit(east, S("new"), 7, PAT_SCORE_BEST, NULL))
OPERATION(a_flag, pat_leaderboard_remove(east, S("m1"), out))
OPERATION(nothing, pat_leaderboard_clear(east))
OPERATION(nothing, pat_leaderboard_set_data(east, S("m2"), S("Bob")))
OPERATION(nothing, pat_leaderboard_set_data(east, S("m1"), pat_cstr(NULL)))
OPERATION(a_standing, pat_leaderboard_rank(east, S("m1"), out))
OPERATION(a_standing, pat_leaderboard_rank(east, S("nobody"), out))
OPERATION(a_page, pat_leaderboard_top(east, 1, 3, out))
OPERATION(a_page, pat_leaderboard_around(east, S("m1"), 3, out))
OPERATION(a_page, pat_leaderboard_between(east, 0, 1, 0, 3, out))
OPERATION(a_page, pat_leaderboard_between(east, 0, 1, 0, 0, out))
OPERATION(a_page, pat_leaderboard_friends(east, friends, COUNT_OF(friends), out))
DRAFTING_OPERATION(a_number, pat_leaderboard_union(east, weighted, 2, HOUR_MS, out))
OPERATION(a_page, pat_leaderboard_merged_top(boards, 2, 5, out))
OPERATION(a_standing, pat_leaderboard_merged_rank(boards, 2, S("m1"), out))
