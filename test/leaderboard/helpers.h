/* Short forms for the tests of boards. Whatever they return lasts until the test ends. */
#ifndef LEADERBOARD_HELPERS_H
#define LEADERBOARD_HELPERS_H

#include "support/test.h"

/* The latest page that was read. */
extern pat_page page;

/* Makes a board, named "best" unless the options say otherwise. */
#define BOARD(...) make_board((pat_leaderboard_options){.reserved = {0}, __VA_ARGS__})
const pat_leaderboard *make_board(pat_leaderboard_options options);

/* Frees the boards and the page. Every file calls it in its teardown. */
void free_boards(void);

pat_standing submit(const pat_leaderboard *board, const char *member, double score,
                    pat_score_mode mode);
pat_standing rank(const pat_leaderboard *board, const char *member);

/* Sets scores from a list such as "ann=3 bob=1.5", in that order. */
void fill(const pat_leaderboard *board, const char *scores);

/* Runs op, which reads into page, and expects rows such as "1:ann=3 2:bob=1.5". */
#define EXPECT_ROWS(op, rows) \
    (pat_page_clear(&page), RUN_OK(db, op), EXPECT_STR(describe_page(), pat_cstr(rows)))
#define EXPECT_BOARD(board, rows) EXPECT_ROWS(leaderboard_top(board, 0, 100, &page), rows)
pat_str describe_page(void);

#endif
