/* Changing one board. */
#include "patterns/leaderboard/board.h"

#include "patterns/leaderboard/remove.lua.h"
#include "patterns/leaderboard/submit.lua.h"

static const char *const mode_names[] = {"set", "add", "best"};

pat_op pat_leaderboard_submit(const pat_leaderboard *board, pat_str member, double score,
                              pat_score_mode mode, pat_standing *out) {
    static const pat__op_kind kind = {.name = "leaderboard_submit",
                                      .handle = "board",
                                      .out_size = sizeof *out,
                                      .step = pat__step_standing};
    pat__op *const op = pat__op_new(&kind, board, out);
    pat__board_view view;
    if (pat__op_ok(op) && pat__check_subject(op, "member", member) &&
        pat__check_range(op, "mode", mode, PAT_SCORE_SET, PAT_SCORE_BEST) &&
        pat__check_score(op, "score", score) && pat__board_open(op, board, &view)) {
        pat__board_call(op, &PAT__BOARD_VARIANT(submit_lua, board)[out != NULL], &view);
        pat__arg_int(op, board->max_members);
        pat__arg_expiry(op, &board->calendar, &view.moment, view.expires_ms);
        pat__item(op);
        pat__arg_text(op, mode_names[mode]);
        pat__arg_double(op, score);
        PAT__ARG(op, member);
    }
    return pat__op_ready(op);
}

pat_op pat_leaderboard_remove(const pat_leaderboard *board, pat_str member, bool *found) {
    static const pat__op_kind kind = {.name = "leaderboard_remove",
                                      .handle = "board",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, board, found);
    pat__board_view view;
    if (pat__op_ok(op) && pat__check_subject(op, "member", member) &&
        pat__board_open(op, board, &view)) {
        if (pat__board_has_index(board)) {
            pat__board_call(op, &PAT__BOARD_VARIANT(remove_lua, board), &view);
        } else {
            pat__send(op, PAT_WRITES, "ZREM");
            pat__board_keys(op, &view, PAT__LIT(""));
        }
        PAT__ARG(op, member);
    }
    return pat__op_ready(op);
}

pat_op pat_leaderboard_clear(const pat_leaderboard *board) {
    static const pat__op_kind kind = {
        .name = "leaderboard_clear", .handle = "board", .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, board, NULL);
    pat__board_view view;
    if (pat__op_ok(op) && pat__board_open(op, board, &view)) {
        pat__send(op, PAT_WRITES, "UNLINK");
        pat__board_keys(op, &view, PAT__LIT(""));
    }
    return pat__op_ready(op);
}

pat_op pat_leaderboard_set_data(const pat_leaderboard *board, pat_str member, pat_str data) {
    static const pat__op_kind kind = {
        .name = "leaderboard_set_data", .handle = "board", .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, board, NULL);
    if (pat__op_ok(op) && pat__check_given(op, "the board's data_name", board->data_key.ptr) &&
        pat__check_subject(op, "member", member) && pat__check_subject(op, "data", data)) {
        pat__send(op, PAT_WRITES, data.ptr ? "HSET" : "HDEL");
        PAT__KEY(op, board->data_key);
        PAT__ARG(op, member);
        if (data.ptr)
            PAT__ARG(op, data);
    }
    return pat__op_ready(op);
}
