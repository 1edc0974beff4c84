/* Leaderboards, against the sorted-set commands. Both sides work on the same key. */
#ifndef BENCH_CASES_BOARDS_H
#define BENCH_CASES_BOARDS_H

#include "bench/bench.h"

typedef struct {
    pat_leaderboard *board; /* The caller frees it. */
    size_t members;
    pat_str key; /* Of the sorted set, if ranks are not dense. */
} board_case;

/* Makes the handle, and stores nothing. */
board_case board_case_new(const char *name, pat_ranking ranking, size_t members);

/* The member that operation i works on. */
pat_str board_case_member(const board_case *board, uint64_t i);

/* Gives member i its first score, which three others share. */
bench_case board_loads(const board_case *board);

/* A member's standing, against ZREVRANK, ZSCORE and ZCARD. */
bench_case board_ranks(const board_case *board);

/* The top ten, against ZREVRANGE and ZCARD. */
bench_case board_tops(const board_case *board);

/* Submissions with no result: the best score, against ZADD GT, and a sum, against ZINCRBY. */
bench_case board_best_scores(const board_case *board);
bench_case board_added_scores(const board_case *board);

#endif
