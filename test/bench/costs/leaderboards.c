#include "bench/cases/boards.h"
#include "bench/cost.h"

enum { MEMBERS = 10000, LOADS_IN_FLIGHT = 256 };

static void restore_scores(void) {
    server_do(bench_server(), "COPY original bench:board REPLACE");
}

BENCH_GROUP(leaderboards) {
    const board_case board = board_case_new("bench", PAT_RANK_ORDINAL, MEMBERS);
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, board_loads(&board).by_hand, &board), MEMBERS);
    server_do(bench_server(), "COPY bench:board original");

    bench_cost((bench_cost_row){.name = "rank",
                                .title = "Rank, against ZREVRANK, ZSCORE and ZCARD",
                                .work = board_ranks(&board),
                                .floor_alone = 0.7,
                                .floor_loaded = 1.5});
    bench_cost((bench_cost_row){.name = "top",
                                .title = "Top ten, against ZREVRANGE and ZCARD",
                                .work = board_tops(&board),
                                .floor_alone = 0.85,
                                .floor_loaded = 20});
    bench_cost((bench_cost_row){.name = "best",
                                .title = "Submit best with no result, against ZADD GT",
                                .work = board_best_scores(&board),
                                .floor_alone = 0.9,
                                .floor_loaded = 2,
                                .reset = restore_scores});
    bench_cost((bench_cost_row){.name = "add",
                                .title = "Submit add with no result, against ZINCRBY",
                                .work = board_added_scores(&board),
                                .floor_alone = 0.3,
                                .floor_loaded = 0.55,
                                .reset = restore_scores});
    pat_leaderboard_free(board.board);
}
