#include "patterns/leaderboard.h"

#include "core/number.h"
#include "core/op.h"
#include "patterns/leaderboard/rank.lua.h"
#include "patterns/leaderboard/submit.lua.h"
#include "patterns/leaderboard/top.lua.h"

#include <math.h>

struct pat_leaderboard {
    pat__handle handle;
    bool lowest_wins;
};

typedef struct {
    pat__op op;
    int64_t offset;
} top_op;

pat_leaderboard *pat_leaderboard_new(const pat_leaderboard_options *options, pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err) || !pat__option_range("ties", options->ties, 0, 0, err) ||
        !pat__option_range("ranking", options->ranking, 0, 0, err) ||
        !pat__option_range("period", options->period, 0, 0, err) ||
        !pat__option_range("max_members", options->max_members, PAT_OFF, 0, err))
        return NULL;
    pat_leaderboard *const board = pat__handle_new(
        sizeof *board, 0, options->name, options->lowest_wins ? "board-low" : "board", err);
    if (board)
        board->lowest_wins = options->lowest_wins;
    return board;
}

void pat_leaderboard_free(pat_leaderboard *board) {
    pat__handle_release(board);
}

void pat_page_clear(pat_page *page) {
    if (page) {
        pat__free_const(page->entries);
        *page = (pat_page){0};
    }
}

static void clear_page(void *page) {
    pat_page_clear(page);
}

static void read_standing(pat__op *op, const pat__replies *replies) {
    pat_standing *const standing = op->out;
    int64_t position;
    if (!pat__reply_unpack(replies->at[0], "idn", &position, &standing->score, &standing->total) ||
        position >= standing->total) {
        pat__op_unexpected(op);
        return;
    }
    standing->found = position >= 0;
    standing->rank = position + 1;
}

pat_op pat_leaderboard_submit(const pat_leaderboard *board, pat_str member, double score,
                              pat_score_mode mode, pat_standing *out) {
    static const pat__op_kind kind = {.name = "leaderboard_submit",
                                      .handle = "board",
                                      .out_size = sizeof *out,
                                      .step = read_standing};
    pat__op *const op = pat__op_new(&kind, board, out);
    if (pat__op_ok(op) && pat__check_subject(op, "member", member) &&
        pat__check_range(op, "mode", mode, PAT_SCORE_SET, PAT_SCORE_BEST) &&
        (isfinite(score) || pat__op_fail(op, PAT_EINVAL, "score is not a finite number"))) {
        pat__call(op, &submit_lua);
        PAT__KEY(op, board->handle.prefix);
        pat__arg_text(op, board->lowest_wins ? "ZRANK" : "ZREVRANK");
        pat__arg_text(op, mode == PAT_SCORE_SET   ? "SET"
                          : mode == PAT_SCORE_ADD ? "ADD"
                          : board->lowest_wins    ? "LT"
                                                  : "GT");
        pat__arg_double(op, score);
        PAT__ARG(op, member);
    }
    return pat__op_ready(op);
}

pat_op pat_leaderboard_rank(const pat_leaderboard *board, pat_str member, pat_standing *out) {
    static const pat__op_kind kind = {.name = "leaderboard_rank",
                                      .handle = "board",
                                      .out_size = sizeof *out,
                                      .step = read_standing};
    pat__op *const op = pat__op_new(&kind, board, out);
    if (pat__op_ok(op) && pat__check_subject(op, "member", member)) {
        pat__call(op, &rank_lua);
        PAT__KEY(op, board->handle.prefix);
        pat__arg_text(op, board->lowest_wins ? "ZRANK" : "ZREVRANK");
        PAT__ARG(op, member);
    }
    return pat__op_ready(op);
}

static void read_page(pat__op *op, const pat__replies *replies) {
    pat_page *const page = op->out;
    const redisReply *rows;
    size_t bytes = 0;
    if (!pat__reply_unpack(replies->at[0], "na", &page->total, &rows) ||
        !pat__reply_strings(rows, &bytes) || rows->elements % 2) {
        pat__op_unexpected(op);
        return;
    }
    const size_t count = rows->elements / 2;
    pat_entry *const entries = pat__op_alloc_result(op, count * sizeof *entries + bytes);
    if (!entries)
        return;
    page->entries = entries;
    page->count = count;
    char *text = (char *)(entries + count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (pat_entry){.member = pat__place(&text, pat__string_at(rows, 2 * i)),
                                 .rank = ((top_op *)op)->offset + (int64_t)i + 1};
        if (!pat__reply_double(rows->element[2 * i + 1], &entries[i].score))
            pat__op_unexpected(op);
    }
}

pat_op pat_leaderboard_top(const pat_leaderboard *board, int64_t offset, size_t count,
                           pat_page *out) {
    static const pat__op_kind kind = {.name = "leaderboard_top",
                                      .handle = "board",
                                      .size = sizeof(top_op),
                                      .out_size = sizeof *out,
                                      .step = read_page,
                                      .clear = clear_page};
    pat__op *const op = pat__op_new(&kind, board, out);
    if (pat__op_ok(op) && pat__check_range(op, "offset", offset, 0, PAT__MAX_EXACT) &&
        pat__check_array(op, "the page", op, count)) {
        ((top_op *)op)->offset = offset;
        pat__call(op, &top_lua);
        PAT__KEY(op, board->handle.prefix);
        pat__arg_text(op, board->lowest_wins ? "ZRANGE" : "ZREVRANGE");
        pat__arg_int(op, count > 0 ? offset : 1);
        pat__arg_int(op, count > 0 ? offset + (int64_t)count - 1 : 0);
    }
    return pat__op_ready(op);
}
