/* leaderboard - members ranked by score.
 *
 * Scores are finite doubles and come back exactly as they went in. Each read of one board is
 * consistent, and takes one round trip and time logarithmic in the board's size. On a cluster the
 * members' data takes a second round trip. */
#ifndef PATTERNS_LEADERBOARD_H
#define PATTERNS_LEADERBOARD_H

#include "core.h"

PAT_BEGIN_DECLS

/* The most boards that one union or merged read takes. */
#define PAT_MAX_BOARDS 256

/* Who comes first among equal scores: the order of the sorted set, which is by the member's bytes
 * (descending, unless lowest_wins); or whoever reached that score first, or last. */
typedef enum { PAT_TIES_BY_MEMBER = 0, PAT_TIES_EARLIEST, PAT_TIES_LATEST } pat_ties;

/* How equal scores are numbered: 1,2,3,4 or 1,2,2,4 or 1,2,2,3. */
typedef enum { PAT_RANK_ORDINAL = 0, PAT_RANK_COMPETITION, PAT_RANK_DENSE } pat_ranking;

/* What a submitted score does: replaces the old one, adds to it, or replaces it if better. */
typedef enum { PAT_SCORE_SET, PAT_SCORE_ADD, PAT_SCORE_BEST } pat_score_mode;

/* A board. Handles share their scores if they agree on name, lowest_wins, ties, period, zone and
 * half_life_ms, and on whether ranks are dense. */
typedef struct {
    const char *name;
    bool lowest_wins;
    pat_ties ties;
    pat_ranking ranking;
    pat_period period;
    int64_t max_members; /* Each submit drops the members ranked below this. Default: no limit. */
    pat_clock clock;
    pat_zone zone;
    int64_t keep_ms;       /* How long a period outlives its end, after which using it is
                              PAT_EINVAL. Default: one more period. PAT_OFF: for ever. */
    int64_t pinned_ms;     /* Use the period of this Unix time instead of the current one. */
    const char *data_name; /* Pages include the members' data under this name, which boards may
                              share. It never expires. */
    int64_t half_life_ms;  /* Scores halve in this time, at least a second. They then keep 6 digits,
                              9 with an hour and 11 with a day. */
    const char *key;       /* Use this existing sorted set; name may then be NULL. Not with a
                              period, dense ranks, ties by time or a half-life. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* Like key, but with a period: "board:week:<%G-%V>". Boards get no expiry unless
             * keep_ms is set, and then only new ones. See docs/migrating.md. */
            const char *key_template;
            uint64_t unused[14];
        };
    };
} pat_leaderboard_options;

/* Where one member stands. */
typedef struct {
    bool found;
    int64_t rank; /* 1 is the winner. */
    int64_t total;
    double score;
    double percentile; /* The share of members that are not ranked above it: 100 for the winner. */
    uint64_t reserved[6];
} pat_standing;

/* One row of a page. */
typedef struct {
    pat_str member;
    int64_t rank;
    double score;
    pat_str data;       /* ptr is NULL if the member has none. */
    int64_t rank_among; /* Of pat_leaderboard_friends(): among the rows of the page. */
    size_t board;       /* Of pat_leaderboard_merged_top(): the index of its board. */
    uint64_t reserved[12];
} pat_entry;

/* Rows in rank order, and the size of the board. Free it with pat_page_clear(). */
typedef struct {
    const pat_entry *entries;
    size_t count;
    int64_t total;
    int64_t matching; /* Of pat_leaderboard_between(): how many are in the range. */
    uint64_t reserved[4];
} pat_page;

typedef struct pat_leaderboard pat_leaderboard;

/* Makes a board. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_leaderboard *pat_leaderboard_new(const pat_leaderboard_options *options, pat_error *err);

/* Frees the handle, not the scores. NULL is ignored. */
void pat_leaderboard_free(pat_leaderboard *board);

/* Frees what page owns and zeroes it. Safe on a zeroed page and on NULL. */
void pat_page_clear(pat_page *page);

/* Records a score and tells where member then stands: not found if max_members dropped it. A score
 * that does not change keeps its place among ties. A sum that would overflow, or one of whole
 * numbers that would be rounded, is PAT_ERANGE. A NULL out costs the server much less. */
PAT_MUST_USE pat_op pat_leaderboard_submit(const pat_leaderboard *board, pat_str member,
                                           double score, pat_score_mode mode, pat_standing *out);

/* Takes member off the board. Its data stays. */
PAT_MUST_USE pat_op pat_leaderboard_remove(const pat_leaderboard *board, pat_str member,
                                           bool *found);

/* Empties the board, or its one period. The members' data stays. */
PAT_MUST_USE pat_op pat_leaderboard_clear(const pat_leaderboard *board);

/* Sets member's data, such as a display name, of up to PAT_MAX_SUBJECT bytes. A NULL data.ptr
 * deletes it. The board needs a data_name. */
PAT_MUST_USE pat_op pat_leaderboard_set_data(const pat_leaderboard *board, pat_str member,
                                             pat_str data);

/* Tells where member stands. total is set even if member is not found. */
PAT_MUST_USE pat_op pat_leaderboard_rank(const pat_leaderboard *board, pat_str member,
                                         pat_standing *out);

/* Reads up to count rows, at most PAT_MAX_BATCH, after skipping the best offset. */
PAT_MUST_USE pat_op pat_leaderboard_top(const pat_leaderboard *board, int64_t offset, size_t count,
                                        pat_page *out);

/* Reads count rows with member in the middle. Near either end of the board the page is shifted so
 * that it stays full. If count is even, one more row is below member than above. The page is empty
 * if member is not found. */
PAT_MUST_USE pat_op pat_leaderboard_around(const pat_leaderboard *board, pat_str member,
                                           size_t count, pat_page *out);

/* Reads up to count of the members whose score is from min to max, both included, after skipping
 * the best offset of them. The bounds may be infinite. With a count of 0 it only counts them. */
PAT_MUST_USE pat_op pat_leaderboard_between(const pat_leaderboard *board, double min, double max,
                                            int64_t offset, size_t count, pat_page *out);

/* Reads those of members that are on the board, each once, with their ranks on it and among
 * themselves. */
PAT_MUST_USE pat_op pat_leaderboard_friends(const pat_leaderboard *board, const pat_str *members,
                                            size_t count, pat_page *out);

/* A board and what its scores count for in a union. */
typedef struct {
    const pat_leaderboard *board;
    double weight;
} pat_weighted_board;

/* Replaces into with the weighted sums of the sources' scores, and gives its size. The result
 * expires after ttl_ms, or, if that is 0, when into's options say. It is built under other keys in
 * bounded steps, each with its own timeout, and then replaces into atomically. The sources are not
 * read as a snapshot: a score that changes meanwhile counts once, with its old or its new value.
 * Ties by time go by a member's latest time on any source. into may be one of the sources. */
PAT_MUST_USE pat_op pat_leaderboard_union(const pat_leaderboard *into,
                                          const pat_weighted_board *sources, size_t count,
                                          int64_t ttl_ms, int64_t *total);

/* Reads the best count rows of several boards, such as regions, as if they were one. Each member
 * should be on one board only, or it counts once for each. The boards must agree on lowest_wins,
 * ranking and ties. Ties by time between boards depend on their servers' clocks agreeing. */
PAT_MUST_USE pat_op pat_leaderboard_merged_top(const pat_leaderboard *const *boards,
                                               size_t board_count, size_t count, pat_page *out);

/* Tells where member stands on several boards read as one, as above, by its best score. It takes
 * two round trips. Dense ranks are PAT_EINVAL. */
PAT_MUST_USE pat_op pat_leaderboard_merged_rank(const pat_leaderboard *const *boards,
                                                size_t board_count, pat_str member,
                                                pat_standing *out);

PAT_END_DECLS
#endif
