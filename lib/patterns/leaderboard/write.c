/* Changing one board. */
#include "patterns/leaderboard/board.h"

#include "core/rewrite.h"
#include "patterns/leaderboard/bare_add.lua.h"
#include "patterns/leaderboard/bare_zadd.lua.h"
#include "patterns/leaderboard/remove.lua.h"
#include "patterns/leaderboard/submit.lua.h"

#include <math.h>

/* bare_add.lua relies on both limits. */
#define MAX_BARE_DELTA 0x1p40
_Static_assert(PAT__MAX_GROUP <= 4096, "the deltas of one call must add up to at most 2^52");

static bool split_zadd(pat__command *const *commands, size_t count, redisReply **reply,
                       redisReply **answers) {
    (void)commands;
    if ((*reply)->type != REDIS_REPLY_INTEGER)
        return false;
    for (size_t i = 0; i < count; i++)
        answers[i] = pat__reply_new_int(0);
    return true;
}

/* ZADD applies its pairs in order, and whatever it refuses, it refuses for them all. */
static const pat__call_form *merge_zadds(pat__op *call, pat__command *const *commands,
                                         size_t *count) {
    static const pat__call_form form = {.split = split_zadd};
    enum { AFTER_KEY = 2 };
    if (*count == 1)
        return NULL;
    pat__send(call, PAT_WRITES, "ZADD");
    PAT__KEY(call, pat__command_key(commands[0]));
    for (size_t i = AFTER_KEY; i < commands[0]->shared.args; i++)
        PAT__ARG(call, pat__shared_arg(commands[0], i));
    for (size_t i = 0; i < *count; i++) {
        PAT__ARG(call, pat__item_arg(commands[i], 0));
        PAT__ARG(call, pat__item_arg(commands[i], 1));
    }
    return &form;
}

static void arg_expiry(pat__op *op, const pat__board_view *view) {
    pat__arg_expiry(op, &view->board->calendar, &view->moment, view->expires_ms);
}

/* Whether a submit must first see if the board exists, or remove an expiry that a handle with
 * another keep_ms has set. Only submit.lua does either. */
static bool has_special_expiry(const pat__board_view *view) {
    const pat_leaderboard *const board = view->board;
    return board->calendar.period != PAT_ALL_TIME &&
           (board->key_template.text.ptr ? view->expires_ms != 0 : view->expires_ms == 0);
}

/* Each of the next two begins a submit, up to the score and member that end its item. */
static void begin_submit(pat__op *op, const pat__board_view *view, pat_score_mode mode,
                         bool with_result) {
    static const char *const mode_names[] = {"set", "add", "best"};
    pat__board_call(op, &PAT__BOARD_VARIANT(submit_lua, view->board)[with_result], view);
    pat__arg_int(op, view->board->max_members);
    if (!has_special_expiry(view))
        arg_expiry(op, view);
    else if (view->expires_ms == 0)
        pat__arg_text(op, "persist");
    else
        pat__arg_expiry_if_new(
            op, pat__expiry(&view->board->calendar, &view->moment, view->expires_ms));
    pat__item(op);
    pat__arg_text(op, mode_names[mode]);
}

/* For a bare board without a cap, when no result is wanted. */
static void begin_bare_submit(pat__op *op, const pat__board_view *view, pat_score_mode mode) {
    const bool expires = view->expires_ms != 0;
    if (mode == PAT_SCORE_ADD) {
        pat__call(op, &bare_add_lua[expires]);
    } else if (expires) {
        pat__call(op, &bare_zadd_lua);
    } else {
        pat__send(op, PAT_WRITES, "ZADD");
        pat__set_rewrite(op, merge_zadds);
    }
    pat__board_keys(op, view, PAT__LIT(""));
    if (expires)
        arg_expiry(op, view);
    if (mode == PAT_SCORE_BEST)
        pat__arg_text(op, view->board->lowest_wins ? "LT" : "GT");
    else if (mode == PAT_SCORE_SET && expires)
        pat__arg_text(op, "CH");
    pat__item(op);
}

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
        if (!out && pat__board_is_bare(board) && board->max_members == 0 &&
            !has_special_expiry(&view) && (mode != PAT_SCORE_ADD || fabs(score) <= MAX_BARE_DELTA))
            begin_bare_submit(op, &view, mode);
        else
            begin_submit(op, &view, mode, out != NULL);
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
