/* A board holds the points that it confirmed, and its index agrees with it after every fault. */
#include "campaign.h"

enum { PLAYERS = 200 };

static pat_leaderboard *board;
static const char *players[PLAYERS];
static account accounts[PLAYERS];

static void begin(const campaign *c) {
    (void)c;
    board = MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "points",
                                                                      .ties = PAT_TIES_EARLIEST,
                                                                      .ranking = PAT_RANK_DENSE});
    memset(accounts, 0, sizeof accounts);
    for (int i = 0; i < PLAYERS; i++)
        players[i] = text("%d", i);
}

static pat_op next(attempt *a, rng *random) {
    a->subject = rng_between(random, 0, PLAYERS - 1);
    return leaderboard_submit(board, pat_cstr(players[a->subject]), 1, PAT_SCORE_ADD, NULL);
}

static void settle(attempt *a, pat_status status) {
    account_add(&accounts[a->subject], 1, status);
}

static void audit(const campaign *c) {
    pat_client *client = audit_client(c);
    pat_page page;
    RUN_OK(client, leaderboard_top(board, 0, PLAYERS, &page));
    EXPECT_INT(page.count, page.total);
    for (size_t i = 0; i < PLAYERS; i++) {
        pat_standing standing;
        RUN_OK(client, leaderboard_rank(board, pat_cstr(players[i]), &standing));
        account_audit(&accounts[i], (int64_t)standing.score, c, "player", i);
        for (size_t row = 0; row < page.count; row++)
            if (page.entries[row].score == standing.score)
                EXPECT_INT(standing.rank, page.entries[row].rank);
    }
    pat_page_clear(&page);
    pat_client_free(client);
    pat_leaderboard_free(board);
}

INVARIANT(.name = "leaderboards", .begin = begin, .next = next, .settle = settle, .audit = audit)
