/* What each option of a board costs. The baselines are the same commands on a bare sorted set, so
 * a ratio here is the price of the feature, not a comparison of equal work. */
#include "bench/cases/boards.h"
#include "bench/cost.h"

enum { MEMBERS = 1000, LOADS_IN_FLIGHT = 256, FRIENDS = 20 };

static size_t append_friends(const void *arg, uint64_t i, redisContext *context) {
    const board_case *board = arg;
    for (uint64_t at = i; at < i + FRIENDS; at++) {
        BENCH_APPEND(context, pat_cstr("ZREVRANK"), board->key, board_case_member(board, at));
        BENCH_APPEND(context, pat_cstr("ZSCORE"), board->key, board_case_member(board, at));
    }
    return (size_t)2 * FRIENDS;
}

static pat_op build_friends(const void *arg, uint64_t i, void *page) {
    const board_case *board = arg;
    pat_str members[FRIENDS];
    for (size_t at = 0; at < FRIENDS; at++)
        members[at] = board_case_member(board, i + at);
    return leaderboard_friends(board->board, members, FRIENDS, page);
}

static bool has_all_friends(const void *arg, uint64_t i, void *page) {
    (void)arg, (void)i;
    const bool all = ((const pat_page *)page)->count == FRIENDS;
    pat_page_clear(page);
    return all;
}

static bench_case board_friends(const board_case *board) {
    static const bench_commands by_hand = {{{append_friends, bench_is_not_nil}}};
    static const bench_ops library = {sizeof(pat_page),
                                      {{.build = build_friends, .check = has_all_friends}}};
    return (bench_case){&by_hand, &library, board};
}

static pat_op build_name(const void *arg, uint64_t i, void *unused) {
    const board_case *board = arg;
    (void)unused;
    return leaderboard_set_data(board->board, bench_subject(i, MEMBERS), pat_cstr("A player"));
}

typedef enum { RANK, TOP, BEST, ADD, FRIENDS_PAGE, OPERATION_COUNT } operation;

static const struct {
    const char *name, *title;
    bench_case (*work)(const board_case *board);
} operations[OPERATION_COUNT] = {{"rank", "Rank", board_ranks},
                                 {"top", "Top ten", board_tops},
                                 {"best", "Submit best with no result", board_best_scores},
                                 {"add", "Submit add with no result", board_added_scores},
                                 {"friends", "Twenty friends", board_friends}};

static const struct {
    pat_leaderboard_options options;
    const char *title;
    bool counts[OPERATION_COUNT]; /* The operations whose cost the option changes. */
} kinds[] = {
    {{.name = "plain"}, "a default board", {[FRIENDS_PAGE] = true}},
    {{.name = "named", .data_name = "names"}, "with the members' data", {[TOP] = true}},
    {{.name = "weekly", .period = PAT_WEEKLY}, "a weekly board", {[BEST] = true, [ADD] = true}},
    {{.name = "capped", .max_members = MEMBERS / 2}, "a capped board", {[BEST] = true}},
    {{.name = "dense", .ranking = PAT_RANK_DENSE},
     "dense ranks",
     {[RANK] = true, [TOP] = true, [ADD] = true}},
    {{.name = "timed", .ties = PAT_TIES_EARLIEST},
     "ties by time",
     {[RANK] = true, [TOP] = true, [ADD] = true}},
    {{.name = "decaying", .half_life_ms = 3600000}, "with decay", {[TOP] = true, [ADD] = true}}};

BENCH_GROUP(leaderboard_kinds) {
    static const bench_ops names = {0, {{.build = build_name}}};
    board_case board = {.members = MEMBERS, .key = pat_cstr("by-hand")};
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, board_loads(&board).by_hand, &board), MEMBERS);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        board.board = BENCH_MAKE(pat_leaderboard_new, &kinds[k].options);
        bench_repeat(bench_on_loop(LOADS_IN_FLIGHT, board_loads(&board).library, &board), MEMBERS);
        if (kinds[k].options.data_name)
            bench_repeat(bench_on_loop(LOADS_IN_FLIGHT, &names, &board), MEMBERS);
        for (size_t i = 0; i < OPERATION_COUNT; i++)
            if (kinds[k].counts[i])
                bench_cost((bench_cost_row){
                    .name = text("%s_%s", kinds[k].options.name, operations[i].name),
                    .title = text("%s, %s, against a bare sorted set", operations[i].title,
                                  kinds[k].title),
                    .work = operations[i].work(&board)});
        pat_leaderboard_free(board.board);
    }
}
