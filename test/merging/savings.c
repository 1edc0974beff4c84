/* Calls that wait together on one subject are really merged: the server runs fewer commands, those
 * in scripts included, than half the number of calls. */
#include "support/test.h"

enum { CALLS = 100 };

DEPLOYMENT_FIXTURE(NULL, NULL)

static pat_ratelimit *limiter;
static pat_counter *counter;
static pat_leaderboard *board;

static pat_op check(size_t index) {
    static pat_verdict verdicts[CALLS];
    return ratelimit_check(limiter, S("ann"), 1, &verdicts[index]);
}

static pat_op add(size_t index) {
    static int64_t values[CALLS];
    return counter_add(counter, S("ann"), 1, &values[index]);
}

static pat_op rank(size_t index) {
    static pat_standing standings[CALLS];
    return leaderboard_rank(board, S("ann"), &standings[index]);
}

static pat_op submit_best(size_t index) {
    return leaderboard_submit(board, S("ann"), (double)index, PAT_SCORE_BEST, NULL);
}

static pat_page pages[CALLS];

static pat_op top(size_t index) {
    pat_page_clear(&pages[index]);
    return leaderboard_top(board, 0, 10, &pages[index]);
}

static int64_t commands_run(void) {
    server *primaries[MAX_SERVERS];
    int64_t total = 0;
    for (size_t i = deployment_primaries(db_deployment(), primaries); i > 0; i--)
        total += server_info(primaries[i - 1], "total_commands_processed");
    return total;
}

/* The first pipeline loads the scripts, and tries out the commands that an ACL might forbid. */
static void expect_merged(pat_op (*build)(size_t index)) {
    int64_t before = 0;
    for (int round = 0; round < 2; round++) {
        pat_op ops[CALLS];
        for (size_t i = 0; i < CALLS; i++)
            ops[i] = build(i);
        before = commands_run();
        RUN_ALL_OK(db, ops, CALLS);
    }
    EXPECT_BETWEEN(commands_run() - before, 1, CALLS / 2);
}

TEST(charges_to_one_subject_are_merged, .rows = 4) {
    const pat_ratelimit_options options = {.name = "api",
                                           .algorithm = (pat_ratelimit_algorithm)row,
                                           .limit = CALLS + CALLS / 2,
                                           .window_ms = DAY_MS};
    limiter = MUST_MAKE(pat_ratelimit_new, &options);
    expect_merged(check);
    pat_ratelimit_free(limiter);
}

TEST(adds_to_one_counter_are_merged, .rows = 2) {
    counter =
        MUST_MAKE(pat_counter_new,
                  &(pat_counter_options){.name = "hits", .period = row ? PAT_DAILY : PAT_ALL_TIME});
    expect_merged(add);
    pat_counter_free(counter);
}

TEST(calls_on_one_board_are_merged) {
    board = MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "game"});
    expect_merged(submit_best);
    expect_merged(rank);
    expect_merged(top);
    for (size_t i = 0; i < CALLS; i++)
        pat_page_clear(&pages[i]);
    pat_leaderboard_free(board);
}
