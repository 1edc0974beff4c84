/* Ranks on a million members, against the three commands that they take by hand; how each ranking
 * scales; and how long a union holds the server. */
#include "bench/bench.h"

enum { MILLION = 1000000, FEW = 10000, IN_FLIGHT = 256, TIE_SIZE = 4 };

typedef struct {
    pat_leaderboard *board;
    size_t members;
} population;

static pat_op build_submit(const void *arg, uint64_t i, void *unused) {
    const population *all = arg;
    const uint64_t score = i / TIE_SIZE;
    (void)unused;
    return leaderboard_submit(all->board, bench_subject(i, all->members), (double)score,
                              PAT_SCORE_SET, NULL);
}

/* In another order than that of the scores, so that neighbours are not in the cache. */
static pat_str member_of(const population *all, uint64_t i) {
    return bench_subject(i * 7919, all->members);
}

static pat_op build_rank(const void *arg, uint64_t i, void *standing) {
    return leaderboard_rank(((const population *)arg)->board, member_of(arg, i), standing);
}

static bool is_found(const void *arg, uint64_t i, void *standing) {
    (void)arg, (void)i;
    return ((const pat_standing *)standing)->found;
}

static size_t append_rank(const void *arg, uint64_t i, redisContext *context) {
    const pat_str key = pat_cstr("large:board"), member = member_of(arg, i);
    bench_append(context, (const pat_str[]){pat_cstr("ZREVRANK"), key, member}, 3);
    bench_append(context, (const pat_str[]){pat_cstr("ZSCORE"), key, member}, 3);
    bench_append(context, (const pat_str[]){pat_cstr("ZCARD"), key}, 2);
    return 3;
}

static bool is_answer(const redisReply *reply, size_t nth) {
    return reply->type == (nth == 1 ? REDIS_REPLY_STRING : REDIS_REPLY_INTEGER);
}

static const bench_ops submits = {0, {{build_submit, NULL}}};
static const bench_ops ranks = {sizeof(pat_standing), {{build_rank, is_found}}};

static population open_board(const char *name, pat_ranking ranking, size_t members) {
    const pat_leaderboard_options options = {.name = name, .ranking = ranking};
    return (population){BENCH_MAKE(pat_leaderboard_new, &options), members};
}

static double load(const population *all) {
    return bench_bytes_per_item(bench_on_loop(IN_FLIGHT, &submits, all), all->members);
}

BENCH_GROUP(leaderboards) {
    static const char *const styles[] = {"ordinal", "competition", "dense"};
    static const bench_commands by_hand = {{{append_rank, is_answer}}};
    for (pat_ranking style = PAT_RANK_ORDINAL; style <= PAT_RANK_DENSE; style++) {
        const population large = open_board("large", style, bench_scaled(MILLION)),
                         small = open_board("small", style, FEW);
        if (style != PAT_RANK_COMPETITION) { /* It shares the ordinal board. */
            bench_figure(text("server memory per member, %s", styles[style]), load(&large), "bytes",
                         0);
            load(&small);
        }
        if (style == PAT_RANK_ORDINAL)
            bench_compare(
                (bench_comparison){"rank of a million, against ZREVRANK, ZSCORE and ZCARD",
                                   bench_pipelined(IN_FLIGHT, &by_hand, &large),
                                   bench_on_loop(IN_FLIGHT, &ranks, &large), 1, 1.5});
        bench_comparison scaling = {text("%s rank of a million, against 10,000", styles[style]),
                                    bench_on_loop(IN_FLIGHT, &ranks, &small),
                                    bench_on_loop(IN_FLIGHT, &ranks, &large), 1.0 / 3, 0};
        scaling.baseline.label = "10,000";
        scaling.contender.label = "a million";
        bench_compare(scaling);
        pat_leaderboard_free(large.board);
        pat_leaderboard_free(small.board);
    }
}

BENCH_GROUP(leaderboard_union) {
    const population a = open_board("a", PAT_RANK_ORDINAL, bench_scaled(MILLION)),
                     b = open_board("b", PAT_RANK_ORDINAL, bench_scaled(MILLION));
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
