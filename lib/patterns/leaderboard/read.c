/* The operations that yield a page. */
#include "patterns/leaderboard/page.h"

#include "core/number.h"
#include "patterns/leaderboard/around.lua.h"
#include "patterns/leaderboard/between.lua.h"
#include "patterns/leaderboard/friends.lua.h"
#include "patterns/leaderboard/native_reads.h"
#include "patterns/leaderboard/top.lua.h"

#include <math.h>

/* Larger offsets are cut to this: it is past any board's end, and leaves Lua room to add a count
 * exactly. */
#define MAX_OFFSET (INT64_C(1) << 52)

static bool check_page(pat__op *op, int64_t offset, size_t count) {
    return pat__check_range(op, "offset", offset, 0, INT64_MAX) &&
           pat__check_array(op, "the page", op, count);
}

static bool open_one(pat__page_op *self, const pat_leaderboard *board, int64_t offset,
                     size_t count) {
    return pat__op_ok(self) && check_page(&self->op, offset, count) &&
           pat__boards_reserve(&self->op, &self->boards, board, 1) &&
           pat__boards_add(&self->op, &self->boards, board);
}

static void send_top(pat__page_op *self, int64_t offset, size_t count, pat__page_type type) {
    const pat_leaderboard *const board = self->boards.views->board;
    pat__digits digits[2];
    offset = pat__min(offset, MAX_OFFSET);
    const pat_str args[] = {pat__format_int(&digits[0], offset),
                            pat__format_int(&digits[1], (int64_t)count)};
    const pat__page_query query = {.type = type,
                                   .script = &top_lua,
                                   .args = args,
                                   .arg_count = PAT__COUNT(args),
                                   .max_rows = count,
                                   .rewrite = pat__rewrite_top,
                                   .offset = offset};
    if (type == PAT__PAGE_RANGE && pat__board_is_bare_ordinal(board) && !board->data_key.ptr &&
        count > 0 && count <= PAT__MAX_GROUPED_ROWS)
        pat__page_send_grouped(self, query);
    else
        pat__page_send(self, query);
}

pat_op pat_leaderboard_top(const pat_leaderboard *board, int64_t offset, size_t count,
                           pat_page *out) {
    static const pat__op_kind kind = PAT__PAGE_KIND("leaderboard_top", "board");
    pat__page_op *const self = pat__op_new(&kind, board, out);
    if (open_one(self, board, offset, count))
        send_top(self, offset, count, PAT__PAGE_RANGE);
    return pat__op_ready(self);
}

pat_op pat_leaderboard_merged_top(const pat_leaderboard *const *boards, size_t board_count,
                                  size_t count, pat_page *out) {
    static const pat__op_kind kind = PAT__PAGE_KIND("leaderboard_merged_top", NULL);
    pat__page_op *const self = pat__op_new(&kind, NULL, out);
    if (pat__op_ok(self) && check_page(&self->op, 0, count) &&
        pat__boards_open_alike(&self->op, &self->boards, boards, board_count))
        send_top(self, 0, count, PAT__PAGE_MERGED);
    return pat__op_ready(self);
}

pat_op pat_leaderboard_around(const pat_leaderboard *board, pat_str member, size_t count,
                              pat_page *out) {
    static const pat__op_kind kind = PAT__PAGE_KIND("leaderboard_around", "board");
    pat__page_op *const self = pat__op_new(&kind, board, out);
    pat__digits digits;
    if (open_one(self, board, 0, count) && pat__check_subject(&self->op, "member", member))
        pat__page_send(
            self,
            (pat__page_query){.type = PAT__PAGE_RANGE,
                              .script = &around_lua,
                              .args = PAT__PARTS(pat__format_int(&digits, (int64_t)count), member),
                              .max_rows = count});
    return pat__op_ready(self);
}

pat_op pat_leaderboard_between(const pat_leaderboard *board, double min, double max, int64_t offset,
                               size_t count, pat_page *out) {
    static const pat__op_kind kind = PAT__PAGE_KIND("leaderboard_between", "board");
    pat__page_op *const self = pat__op_new(&kind, board, out);
    pat__digits digits[4];
    if (open_one(self, board, offset, count) &&
        (islessequal(min, max) ||
         pat__op_fail(&self->op, PAT_EINVAL, "min is above max, or one is not a number")))
        pat__page_send(
            self, (pat__page_query){
                      .type = PAT__PAGE_RANGE,
                      .script = &between_lua,
                      .args = PAT__PARTS(pat__format_double(&digits[0], min),
                                         pat__format_double(&digits[1], max),
                                         pat__format_int(&digits[2], pat__min(offset, MAX_OFFSET)),
                                         pat__format_int(&digits[3], (int64_t)count)),
                      .max_rows = count});
    return pat__op_ready(self);
}

pat_op pat_leaderboard_friends(const pat_leaderboard *board, const pat_str *members, size_t count,
                               pat_page *out) {
    static const pat__op_kind kind = PAT__PAGE_KIND("leaderboard_friends", "board");
    pat__page_op *const self = pat__op_new(&kind, board, out);
    if (open_one(self, board, 0, count) &&
        pat__check_strings(&self->op, "members", members, count, PAT_MAX_SUBJECT))
        pat__page_send(self, (pat__page_query){.type = PAT__PAGE_FRIENDS,
                                               .script = &friends_lua,
                                               .args = members,
                                               .arg_count = count,
                                               .max_rows = count,
                                               .rewrite = pat__rewrite_friends});
    return pat__op_ready(self);
}
