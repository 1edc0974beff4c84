/* Rewrite functions (core/rewrite.h) that send reads as native commands in one transaction, which
 * costs the server far less than a script. Each command gets the reply that its script gives. */
#ifndef PAT__BOARD_NATIVE_READS_H
#define PAT__BOARD_NATIVE_READS_H

#include "patterns/leaderboard/board.h"

/* The largest page that bare_read.lua takes. It bounds the work of a whole group. */
enum { PAT__MAX_GROUPED_ROWS = 64 };

/* Whether a rank is just a position in the sorted set, which the next function needs. */
static inline bool pat__board_is_bare_ordinal(const pat_leaderboard *board) {
    return pat__board_is_bare(board) && board->ranking == PAT_RANK_ORDINAL;
}

/* Adds a call of bare_read.lua with one item. The reads of a board that wait together share one
 * transaction, in which equal reads are made once. */
void pat__board_grouped_read(pat__op *op, const pat__board_view *view, pat_str offset,
                             pat_str member_or_count);

/* For a pat__page_op's calls of top.lua and friends.lua that do not read the members' data. */
pat__rewrite_fn pat__rewrite_top;
pat__rewrite_fn pat__rewrite_friends;

#endif
