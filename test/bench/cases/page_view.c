#include "page_view.h"

enum { TOUCH, CHECK, RANK, TOP, PARTS };
enum { LOADS_IN_FLIGHT = 256 };

/* How many commands each part takes by hand. */
static const size_t commands_in[PARTS] = {[TOUCH] = 2, [CHECK] = 1, [RANK] = 3, [TOP] = 2};

typedef union {
    pat_session session;
    pat_verdict verdict;
    pat_standing standing;
    pat_page page;
} part_result;

page_view_case page_view_case_new(size_t users, size_t members, pat_ratelimit_options limit) {
    limit.algorithm = PAT_TOKEN_BUCKET;
    const page_view_case self = {session_case_new(users), limit_case_new(limit, users),
                                 board_case_new("bench", PAT_RANK_ORDINAL, members)};
    session_case_load(&self.sessions);
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, board_loads(&self.board).by_hand, &self.board),
                 members);
    return self;
}

void page_view_case_free(page_view_case *page) {
    session_case_free(&page->sessions);
    pat_ratelimit_free(page->limit.limiter);
    pat_leaderboard_free(page->board.board);
}

static bench_case part_of(const page_view_case *self, size_t part) {
    switch (part) {
    case TOUCH:
        return session_touches(&self->sessions);
    case CHECK:
        return limit_checks(&self->limit);
    case RANK:
        return board_ranks(&self->board);
    default:
        return board_tops(&self->board);
    }
}

static size_t append_parts(const void *self, uint64_t i, redisContext *context) {
    size_t total = 0;
    for (size_t k = 0; k < PARTS; k++) {
        const bench_case part = part_of(self, k);
        total += part.by_hand->steps[0].append(part.arg, i, context);
    }
    return total;
}

static bool check_reply(const redisReply *reply, size_t nth) {
    static const page_view_case any; /* A part's checks do not depend on its data. */
    for (size_t k = 0; k < PARTS; nth -= commands_in[k++])
        if (nth < commands_in[k])
            return part_of(&any, k).by_hand->steps[0].check(reply, nth);
    return false;
}

static size_t build_parts(const void *self, uint64_t i, void *results,
                          pat_op ops[BENCH_MAX_PIPELINE]) {
    for (size_t k = 0; k < PARTS; k++) {
        const bench_case part = part_of(self, k);
        ops[k] = part.library->steps[0].build(part.arg, i, (part_result *)results + k);
    }
    return PARTS;
}

static bool check_results(const void *self, uint64_t i, void *results) {
    for (size_t k = 0; k < PARTS; k++) {
        const bench_case part = part_of(self, k);
        if (!part.library->steps[0].check(part.arg, i, (part_result *)results + k))
            return false;
    }
    return true;
}

bench_case page_views(const page_view_case *page) {
    static const bench_commands by_hand = {{{append_parts, check_reply}}};
    static const bench_ops library = {PARTS * sizeof(part_result),
                                      {{.build_all = build_parts, .check = check_results}}};
    return (bench_case){&by_hand, &library, page};
}
