/* leaderboard - members ranked by score. */
#ifndef PATTERNS_LEADERBOARD_H
#define PATTERNS_LEADERBOARD_H

#include "core.h"

PAT_BEGIN_DECLS

/* Who comes first among equal scores. */
typedef enum { PAT_TIES_BY_MEMBER = 0, PAT_TIES_EARLIEST, PAT_TIES_LATEST } pat_ties;

/* How equal scores are numbered: 1,2,3,4 or 1,2,2,4 or 1,2,2,3. */
typedef enum { PAT_RANK_ORDINAL = 0, PAT_RANK_COMPETITION, PAT_RANK_DENSE } pat_ranking;

/* What a submitted score does: replaces the old one, adds to it, or replaces it if better. */
typedef enum { PAT_SCORE_SET, PAT_SCORE_ADD, PAT_SCORE_BEST } pat_score_mode;

/* A board. */
typedef struct {
    const char *name;
    bool lowest_wins;
    pat_ties ties;
    pat_ranking ranking;
    pat_period period;
    int64_t max_members;
    pat_clock clock;
    uint64_t reserved[16];
} pat_leaderboard_options;

/* Where one member stands. */
typedef struct {
    bool found;
    int64_t rank; /* 1 is the winner. */
    int64_t total;
    double score;
    uint64_t reserved[6];
} pat_standing;

/* One row of a page. */
typedef struct {
    pat_str member;
    int64_t rank;
    double score;
    uint64_t reserved[12];
} pat_entry;

/* Rows in rank order, and the size of the board. Free it with pat_page_clear(). */
typedef struct {
    const pat_entry *entries;
    size_t count;
    int64_t total;
    uint64_t reserved[4];
} pat_page;

typedef struct pat_leaderboard pat_leaderboard;

/* Makes a board. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_leaderboard *pat_leaderboard_new(const pat_leaderboard_options *options, pat_error *err);

/* Frees the handle, not the scores. NULL is ignored. */
void pat_leaderboard_free(pat_leaderboard *board);

/* Frees what page owns and zeroes it. Safe on a zeroed page and on NULL. */
void pat_page_clear(pat_page *page);

/* Records a finite score and tells where member then stands. */
PAT_MUST_USE pat_op pat_leaderboard_submit(const pat_leaderboard *board, pat_str member,
                                           double score, pat_score_mode mode, pat_standing *out);

/* Tells where member stands. total is set even if member is not found. */
PAT_MUST_USE pat_op pat_leaderboard_rank(const pat_leaderboard *board, pat_str member,
                                         pat_standing *out);

/* Reads up to count rows, at most PAT_MAX_BATCH, after skipping the best offset. */
PAT_MUST_USE pat_op pat_leaderboard_top(const pat_leaderboard *board, int64_t offset, size_t count,
                                        pat_page *out);

PAT_END_DECLS
#endif
