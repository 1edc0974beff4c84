/* What the files of this pattern share. */
#ifndef PAT__BOARD_H
#define PAT__BOARD_H

#include "core/key_template.h"
#include "patterns/leaderboard.h"

struct pat_leaderboard {
    pat__handle handle; /* Its prefix is the key without the period's label. */
    pat__calendar calendar;
    pat__key_template key_template; /* If there is one, it gives the keys in place of the prefix. */
    bool lowest_wins;
    pat_ties ties;
    pat_ranking ranking;
    int64_t max_members, keep_ms, half_life_ms; /* 0: none, one more period, no decay. */
    pat_str data_key;                           /* ptr is NULL without one. */
};

enum { PAT__STAMP_SIZE = 16 };

/* Whether ties go by time, so that each member is stored with a stamp in front. */
static inline bool pat__board_is_stamped(const pat_leaderboard *board) {
    return board->ties != PAT_TIES_BY_MEMBER;
}

/* Whether it has keys beside its sorted set. */
static inline bool pat__board_has_index(const pat_leaderboard *board) {
    return pat__board_is_stamped(board) || board->ranking == PAT_RANK_DENSE;
}

/* Whether it is one sorted set that holds the members and scores as they are. */
static inline bool pat__board_is_bare(const pat_leaderboard *board) {
    return !pat__board_has_index(board) && board->half_life_ms == 0;
}

/* The variants of a script whose only options are those of includes/board.lua. */
typedef pat__script pat__board_script[PAT_RANK_DENSE + 1][2][2];

/* The element for board of any array of variants that begins with those options. */
#define PAT__BOARD_VARIANT(variants, board) \
    (variants)[(board)->ranking][pat__board_is_stamped(board)][(board)->half_life_ms > 0]

/* One period of a board: what an operation works on. */
typedef struct {
    const pat_leaderboard *board;
    pat__period_time moment;
    int64_t expires_ms; /* 0: never. */
    pat_str base;       /* The board's key is this, and then the label. */
    pat__period_text label;
    size_t label_length;
} pat__board_view;

/* Reads the clock and chooses the period. Returns false after failing the operation. */
bool pat__board_open(pat__op *op, const pat_leaderboard *board, pat__board_view *view);

/* The boards of an operation, which holds a reference to each. */
typedef struct {
    pat__board_view *views;
    size_t count;
} pat__board_views;

/* Makes room for count boards, which the caller then adds. Both fail the operation on false. */
bool pat__boards_reserve(pat__op *op, pat__board_views *boards, const void *given, size_t count);
bool pat__boards_add(pat__op *op, pat__board_views *boards, const pat_leaderboard *board);
void pat__boards_release(const pat__board_views *boards);

/* Opens boards that are to be read as one: they must be distinct, and order and rank alike. */
bool pat__boards_open_alike(pat__op *op, pat__board_views *boards,
                            const pat_leaderboard *const *given, size_t count);

/* Adds the keys of includes/board.lua. staging is empty, or names the staging board of a union. */
void pat__board_keys(pat__op *op, const pat__board_view *view, pat_str staging);

/* False for an adopted key with a brace that is not part of a hash tag. */
bool pat__board_can_have_side_keys(const pat__board_view *view);

/* Adds a key that is named after the board, and is in its slot. */
void pat__board_side_key(pat__op *op, const pat__board_view *view, pat_str staging, pat_str role);

/* Adds the arguments of includes/board.lua. */
void pat__board_args(pat__op *op, const pat__board_view *view);

/* Begins a call of script with those keys and arguments. */
void pat__board_call(pat__op *op, const pat__script *script, const pat__board_view *view);

/* Whether element a comes before b among equal scores. */
bool pat__board_precedes(const pat_leaderboard *board, pat_str a, pat_str b);

bool pat__check_score(pat__op *op, const char *what, double score);

/* Reads the reply of includes/standing.lua into a pat_standing. */
pat__step_fn pat__step_standing;

#endif
