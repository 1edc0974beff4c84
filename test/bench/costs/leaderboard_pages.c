/* The other leaderboard operations that a request makes. */
#include "bench/cases/boards.h"
#include "bench/cost.h"

enum { MEMBERS = 10000, LOADS_IN_FLIGHT = 256, PAGE = 11, POINTS = 5 };

/* By hand it takes a script, or two round trips between which the board can change. */
static const char around_script[] =
    "local rank = redis.call('ZREVRANK', KEYS[1], ARGV[1])\n"
    "if not rank then return false end\n"
    "local first = math.max(rank - ARGV[2], 0)\n"
    "return {first, redis.call('ZCARD', KEYS[1]),\n"
    "        redis.call('ZREVRANGE', KEYS[1], first, first + 2 * ARGV[2], 'WITHSCORES')}\n";

static pat_str around_sha;

static size_t append_around(const void *arg, uint64_t i, redisContext *context) {
    const board_case *board = arg;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), around_sha, pat_cstr("1"), board->key,
                 board_case_member(board, i), pat_cstr("5"));
    return 1;
}

static pat_op build_around(const void *arg, uint64_t i, void *page) {
    const board_case *board = arg;
    return leaderboard_around(board->board, board_case_member(board, i), PAGE, page);
}

static bool is_full_page(const void *arg, uint64_t i, void *page) {
    (void)arg, (void)i;
    const bool full = ((const pat_page *)page)->count == PAGE;
    pat_page_clear(page);
    return full;
}

static size_t append_ranked_add(const void *arg, uint64_t i, redisContext *context) {
    const board_case *board = arg;
    const pat_str member = board_case_member(board, i);
    BENCH_APPEND(context, pat_cstr("ZINCRBY"), board->key, pat_cstr("5"), member);
    BENCH_APPEND(context, pat_cstr("ZREVRANK"), board->key, member);
    BENCH_APPEND(context, pat_cstr("ZCARD"), board->key);
    return 3;
}

static pat_op build_ranked_add(const void *arg, uint64_t i, void *standing) {
    const board_case *board = arg;
    return leaderboard_submit(board->board, board_case_member(board, i), POINTS, PAT_SCORE_ADD,
                              standing);
}

static bool is_ranked(const void *arg, uint64_t i, void *standing) {
    (void)arg, (void)i;
    return ((const pat_standing *)standing)->rank > 0;
}

BENCH_GROUP(leaderboard_pages) {
    static const bench_commands around_by_hand = {{{append_around, bench_is_not_nil}}},
                                ranked_add_by_hand = {{{append_ranked_add, bench_is_not_nil}}};
    static const bench_ops around = {sizeof(pat_page),
                                     {{.build = build_around, .check = is_full_page}}},
                           ranked_add = {sizeof(pat_standing),
                                         {{.build = build_ranked_add, .check = is_ranked}}};
    const board_case board = board_case_new("bench", PAT_RANK_ORDINAL, MEMBERS);
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, board_loads(&board).by_hand, &board), MEMBERS);
    around_sha = pat_cstr(bench_script(around_script));
    bench_cost((bench_cost_row){.name = "around",
                                .title = "Eleven rows around a member, against a script",
                                .work = {&around_by_hand, &around, &board}});
    bench_cost((bench_cost_row){
        .name = "ranked_add",
        .title = "Submit add with its standing, against ZINCRBY, ZREVRANK and ZCARD",
        .work = {&ranked_add_by_hand, &ranked_add, &board}});
    pat_leaderboard_free(board.board);
}
