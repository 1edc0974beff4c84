/* Where one member stands, on one board or on several. */
#include "patterns/leaderboard/board.h"

#include "core/number.h"
#include "patterns/leaderboard/count_ahead.lua.h"
#include "patterns/leaderboard/native_reads.h"
#include "patterns/leaderboard/rank.lua.h"

/* The reply of includes/standing.lua. */
typedef struct {
    pat_standing standing;
    int64_t above; /* How many members are ranked above. */
    pat_str stamp;
} standing_reply;

typedef struct {
    pat__op op;
    pat__board_views boards;
    pat_str member;
    int64_t above;
} merged_op;

static double percentile(int64_t above, int64_t total) {
    return 100 * (double)(total - above) / (double)total;
}

static bool read_standing(const redisReply *reply, standing_reply *out) {
    pat_standing *const standing = &out->standing;
    pat_str *const rest = &out->stamp;
    *out = (standing_reply){.stamp = PAT__LIT("")};
    if (!pat__reply_text(reply, rest))
        return pat__reply_int(reply, &standing->total) && standing->total >= 0 &&
               standing->total <= PAT__MAX_EXACT;
    if (!pat__take_count(rest, &standing->total) || !pat__take_count(rest, &out->above) ||
        !pat__take_count(rest, &standing->rank) || !pat__take_double(rest, &standing->score) ||
        out->above >= standing->total || standing->rank == 0)
        return false;
    standing->found = true;
    standing->percentile = percentile(out->above, standing->total);
    return true;
}

void pat__step_standing(pat__op *op, const pat__replies *replies) {
    standing_reply reply;
    if (read_standing(replies->at[0], &reply))
        *(pat_standing *)op->out = reply.standing;
    else
        pat__op_unexpected(op);
}

static void send_rank(pat__op *op, const pat__board_view *view, pat_str member) {
    if (pat__board_is_bare_ordinal(view->board)) {
        pat__board_grouped_read(op, view, PAT__LIT(""), member);
        return;
    }
    pat__board_call(op, &PAT__BOARD_VARIANT(rank_lua, view->board), view);
    pat__item(op);
    PAT__ARG(op, member);
}

pat_op pat_leaderboard_rank(const pat_leaderboard *board, pat_str member, pat_standing *out) {
    static const pat__op_kind kind = {.name = "leaderboard_rank",
                                      .handle = "board",
                                      .out_size = sizeof *out,
                                      .step = pat__step_standing};
    pat__op *const op = pat__op_new(&kind, board, out);
    pat__board_view view;
    if (pat__op_ok(op) && pat__check_subject(op, "member", member) &&
        pat__board_open(op, board, &view))
        send_rank(op, &view, member);
    return pat__op_ready(op);
}

static void add_other_boards(pat__op *op, const pat__replies *replies) {
    merged_op *const self = (merged_op *)op;
    pat_standing *const standing = op->out;
    for (size_t i = 0; i < replies->count; i++) {
        int64_t above, total;
        if (!pat__reply_unpack(replies->at[i], "nn", &above, &total) || above > total) {
            pat__op_unexpected(op);
            return;
        }
        self->above += above;
        standing->rank += above;
        standing->total += total;
    }
    standing->percentile = percentile(self->above, standing->total);
}

static bool is_better(const pat_leaderboard *board, const standing_reply *a,
                      const standing_reply *b) {
    if (a->standing.score != b->standing.score)
        return (a->standing.score < b->standing.score) == board->lowest_wins;
    return pat__board_precedes(board, a->stamp, b->stamp);
}

static void find_best_board(pat__op *op, const pat__replies *replies) {
    merged_op *const self = (merged_op *)op;
    const pat__board_view *const views = self->boards.views;
    pat_standing *const standing = op->out;
    standing_reply best = {0}, next;
    size_t best_board = 0;
    for (size_t i = 0; i < replies->count; i++) {
        if (!read_standing(replies->at[i], &next)) {
            pat__op_unexpected(op);
            return;
        }
        standing->total += next.standing.total;
        if (next.standing.found &&
            (!best.standing.found || is_better(views->board, &next, &best))) {
            best = next;
            best_board = i;
        }
    }
    if (!best.standing.found)
        return;
    *standing = best.standing;
    self->above = best.above;
    op->step = add_other_boards;
    for (size_t i = 0; i < self->boards.count; i++) {
        if (i == best_board)
            continue;
        pat__board_call(op, &PAT__BOARD_VARIANT(count_ahead_lua, views[i].board), &views[i]);
        pat__arg_double(op, standing->score);
        PAT__ARG(op, best.stamp, self->member);
    }
}

static void release_boards(pat__op *op) {
    pat__boards_release(&((merged_op *)op)->boards);
}

pat_op pat_leaderboard_merged_rank(const pat_leaderboard *const *boards, size_t board_count,
                                   pat_str member, pat_standing *out) {
    static const pat__op_kind kind = {.name = "leaderboard_merged_rank",
                                      .size = sizeof(merged_op),
                                      .out_size = sizeof *out,
                                      .step = find_best_board,
                                      .end = release_boards};
    merged_op *const self = pat__op_new(&kind, NULL, out);
    if (pat__op_ok(self) && pat__check_subject(&self->op, "member", member) &&
        pat__boards_open_alike(&self->op, &self->boards, boards, board_count)) {
        if (boards[0]->ranking == PAT_RANK_DENSE)
            pat__op_fail(&self->op, PAT_EINVAL,
                         "a dense rank across boards would have to read every distinct score; "
                         "rank a union of them instead");
        self->member = pat__op_copy(&self->op, &member, 1);
        for (size_t i = 0; i < board_count; i++)
            send_rank(&self->op, &self->boards.views[i], member);
    }
    return pat__op_ready(self);
}
