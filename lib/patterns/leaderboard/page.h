/* Reading pages: the rows of one board, or the best rows of several. */
#ifndef PAT__BOARD_PAGE_H
#define PAT__BOARD_PAGE_H

#include "patterns/leaderboard/board.h"

/* The numbers that end a reply: see includes/page.lua. */
enum {
    PAT__TRAILER_SIZE,
    PAT__TRAILER_MATCHING,
    PAT__TRAILER_POSITION,
    PAT__TRAILER_RANK,
    PAT__TRAILER_LENGTH
};

typedef enum {
    PAT__PAGE_RANGE,   /* Consecutive rows of one board. */
    PAT__PAGE_FRIENDS, /* Any rows of one board, which are also ranked among themselves. */
    PAT__PAGE_MERGED   /* The best rows of several boards. */
} pat__page_type;

/* What to ask of each board: a script that replies as includes/page.lua says. */
typedef struct {
    pat__page_type type;
    const pat__board_script *script;
    const pat_str *args; /* Those after the board's. PAT__PARTS() sets the next field too. */
    size_t arg_count;
    size_t max_rows;
    pat__rewrite_fn *rewrite; /* May be NULL. It is not used for a call that reads the data too. */
    int64_t offset;           /* For the rewrite function. */
} pat__page_query;

typedef struct {
    pat__op op;
    pat__board_views boards;
    pat__page_query query;
    struct pat__board_reply *per_board;
    struct pat__page_row *rows;
    size_t row_count;
    bool separate_data; /* The members' data is read in a second step. */
} pat__page_op;

/* The kind of an operation that yields a pat_page. */
#define PAT__PAGE_KIND(operation, handle_name)                                       \
    {                                                                                \
        .name = (operation), .handle = (handle_name), .size = sizeof(pat__page_op),  \
        .out_size = sizeof(pat_page), .clear = pat__page_clear, .end = pat__page_end \
    }

void pat__page_clear(void *page);
void pat__page_end(pat__op *op);

/* Sends the query to every board of self. Its arguments need not outlive this call. */
void pat__page_send(pat__page_op *self, pat__page_query query);

/* The same for a query of top.lua on one board without data, through pat__board_grouped_read(). */
void pat__page_send_grouped(pat__page_op *self, pat__page_query query);

#endif
