/* Ranks on a million members, against the three commands that they take by hand; how each ranking
 * scales; and how long a union holds the server. */
#include "bench/cases/boards.h"

enum { MILLION = 1000000, FEW = 10000, IN_FLIGHT = 256 };

static double load(const board_case *all) {
    return bench_bytes_per_item(bench_on_loop(IN_FLIGHT, board_loads(all).library, all),
                                all->members);
}

BENCH_GROUP(leaderboards) {
    static const char *const styles[] = {"ordinal", "competition", "dense"};
    for (pat_ranking style = PAT_RANK_ORDINAL; style <= PAT_RANK_DENSE; style++) {
        const board_case large = board_case_new("large", style, bench_scaled(MILLION)),
                         small = board_case_new("small", style, FEW);
        const bench_case ranks = board_ranks(&large);
        if (style != PAT_RANK_COMPETITION) { /* It shares the ordinal board. */
            bench_figure(text("server memory per member, %s", styles[style]), load(&large), "bytes",
                         0);
            load(&small);
        }
        if (style == PAT_RANK_ORDINAL)
            bench_compare(
                (bench_comparison){"rank of a million, against ZREVRANK, ZSCORE and ZCARD",
                                   bench_pipelined(IN_FLIGHT, ranks.by_hand, &large),
                                   bench_on_loop(IN_FLIGHT, ranks.library, &large), 1, 1.5, false});
        bench_comparison scaling = {text("%s rank of a million, against 10,000", styles[style]),
                                    bench_on_loop(IN_FLIGHT, ranks.library, &small),
                                    bench_on_loop(IN_FLIGHT, ranks.library, &large),
                                    1.0 / 3,
                                    0,
                                    false};
        scaling.baseline.label = "10,000";
        scaling.contender.label = "a million";
        bench_compare(scaling);
        pat_leaderboard_free(large.board);
        pat_leaderboard_free(small.board);
    }
}

BENCH_GROUP(leaderboard_union) {
    const board_case a = board_case_new("a", PAT_RANK_ORDINAL, bench_scaled(MILLION)),
                     b = board_case_new("b", PAT_RANK_ORDINAL, bench_scaled(MILLION));
    const pat_weighted_board sources[] = {{a.board, 1}, {b.board, 0.5}};
    pat_client *client = bench_client_new();
    load(&a);
    load(&b);
    bench_slowest_command("union of two boards of a million", client,
                          leaderboard_union(a.board, sources, 2, 0, NULL), 10);
    pat_client_free(client);
    pat_leaderboard_free(a.board);
    pat_leaderboard_free(b.board);
}
