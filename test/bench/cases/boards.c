#include "boards.h"

enum { TIE_SIZE = 4, STRIDE = 7919, TOP = 10, POINTS = 5 };

board_case board_case_new(const char *name, pat_ranking ranking, size_t members) {
    const pat_leaderboard_options options = {.name = name, .ranking = ranking};
    return (board_case){BENCH_MAKE(pat_leaderboard_new, &options), members,
                        pat_cstr(text("%s:board", name))};
}

/* In another order than that of the scores, so that neighbours are not in the cache. */
pat_str board_case_member(const board_case *board, uint64_t i) {
    return bench_subject(i * STRIDE, board->members);
}

static int64_t first_score(uint64_t i) {
    return (int64_t)(i / TIE_SIZE);
}

static size_t append_load(const void *arg, uint64_t i, redisContext *context) {
    const board_case *self = arg;
    bench_key_buffer score;
    BENCH_APPEND(context, pat_cstr("ZADD"), self->key, bench_number(&score, first_score(i)),
                 bench_subject(i, self->members));
    return 1;
}

static pat_op build_load(const void *arg, uint64_t i, void *unused) {
    const board_case *self = arg;
    (void)unused;
    return leaderboard_submit(self->board, bench_subject(i, self->members), (double)first_score(i),
                              PAT_SCORE_SET, NULL);
}

bench_case board_loads(const board_case *board) {
    static const bench_commands by_hand = {{{append_load, bench_is_integer}}};
    static const bench_ops library = {0, {{.build = build_load}}};
    return (bench_case){&by_hand, &library, board};
}

static size_t append_rank(const void *arg, uint64_t i, redisContext *context) {
    const board_case *self = arg;
    const pat_str member = board_case_member(self, i);
    BENCH_APPEND(context, pat_cstr("ZREVRANK"), self->key, member);
    BENCH_APPEND(context, pat_cstr("ZSCORE"), self->key, member);
    BENCH_APPEND(context, pat_cstr("ZCARD"), self->key);
    return 3;
}

static bool is_standing(const redisReply *reply, size_t nth) {
    return reply->type == (nth == 1 ? REDIS_REPLY_STRING : REDIS_REPLY_INTEGER);
}

static pat_op build_rank(const void *arg, uint64_t i, void *standing) {
    const board_case *self = arg;
    return leaderboard_rank(self->board, board_case_member(self, i), standing);
}

static bool is_found(const void *arg, uint64_t i, void *standing) {
    (void)arg, (void)i;
    return ((const pat_standing *)standing)->found;
}

bench_case board_ranks(const board_case *board) {
    static const bench_commands by_hand = {{{append_rank, is_standing}}};
    static const bench_ops library = {sizeof(pat_standing),
                                      {{.build = build_rank, .check = is_found}}};
    return (bench_case){&by_hand, &library, board};
}

static size_t append_top(const void *arg, uint64_t i, redisContext *context) {
    const board_case *self = arg;
    (void)i;
    BENCH_APPEND(context, pat_cstr("ZREVRANGE"), self->key, pat_cstr("0"), pat_cstr("9"),
                 pat_cstr("WITHSCORES"));
    BENCH_APPEND(context, pat_cstr("ZCARD"), self->key);
    return 2;
}

static bool is_top(const redisReply *reply, size_t nth) {
    return nth == 0 ? reply->elements == (size_t)2 * TOP : reply->integer >= TOP;
}

static pat_op build_top(const void *arg, uint64_t i, void *page) {
    (void)i;
    return leaderboard_top(((const board_case *)arg)->board, 0, TOP, page);
}

static bool is_full_page(const void *arg, uint64_t i, void *page) {
    (void)arg, (void)i;
    const bool full = ((const pat_page *)page)->count == TOP;
    pat_page_clear(page);
    return full;
}

bench_case board_tops(const board_case *board) {
    static const bench_commands by_hand = {{{append_top, is_top}}};
    static const bench_ops library = {sizeof(pat_page),
                                      {{.build = build_top, .check = is_full_page}}};
    return (bench_case){&by_hand, &library, board};
}

/* Scattered over the range of the first scores, so about half are an improvement. */
static int64_t new_score(const board_case *self, uint64_t i) {
    return first_score(i * 104729 % self->members);
}

static size_t append_best(const void *arg, uint64_t i, redisContext *context) {
    const board_case *self = arg;
    bench_key_buffer score;
    BENCH_APPEND(context, pat_cstr("ZADD"), self->key, pat_cstr("GT"),
                 bench_number(&score, new_score(self, i)), board_case_member(self, i));
    return 1;
}

static pat_op build_best(const void *arg, uint64_t i, void *unused) {
    const board_case *self = arg;
    (void)unused;
    return leaderboard_submit(self->board, board_case_member(self, i), (double)new_score(self, i),
                              PAT_SCORE_BEST, NULL);
}

bench_case board_best_scores(const board_case *board) {
    static const bench_commands by_hand = {{{append_best, bench_is_integer}}};
    static const bench_ops library = {0, {{.build = build_best}}};
    return (bench_case){&by_hand, &library, board};
}

static size_t append_add(const void *arg, uint64_t i, redisContext *context) {
    const board_case *self = arg;
    BENCH_APPEND(context, pat_cstr("ZINCRBY"), self->key, pat_cstr("5"),
                 board_case_member(self, i));
    return 1;
}

static pat_op build_add(const void *arg, uint64_t i, void *unused) {
    const board_case *self = arg;
    (void)unused;
    return leaderboard_submit(self->board, board_case_member(self, i), POINTS, PAT_SCORE_ADD, NULL);
}

bench_case board_added_scores(const board_case *board) {
    static const bench_commands by_hand = {{{append_add, bench_is_string}}};
    static const bench_ops library = {0, {{.build = build_add}}};
    return (bench_case){&by_hand, &library, board};
}
