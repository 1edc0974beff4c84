/* Reading pages: the rows of one board, or the best of several. */
#ifndef PAT__BOARD_PAGE_H
#define PAT__BOARD_PAGE_H

#include "patterns/leaderboard/board.h"

/* A call of one of the scripts that include page.lua, but for the board. */
typedef struct {
    const pat__script *script;
    const pat_str *args;
    size_t arg_count;
    size_t max_rows;
    bool merged, ranks_among;
} pat__page_query;

typedef struct {
    pat__op op;
    pat__board_views boards;
    pat__page_query query;
    struct pat__board_reply *per_board; /* What each board answered. */
    struct pat__page_row *rows;         /* The rows of the page. */
    size_t row_count;
    bool separate_data; /* The members' data takes a step of its own. */
} pat__page_op;

/* The kind of an operation that yields a pat_page. */
#define PAT__PAGE_KIND(operation, handle_name)                                       \
    {                                                                                \
        .name = (operation), .handle = (handle_name), .size = sizeof(pat__page_op),  \
        .out_size = sizeof(pat_page), .clear = pat__page_clear, .end = pat__page_end \
    }

void pat__page_clear(void *page);
void pat__page_end(pat__op *op);

/* Asks every board of self. The query is copied. */
void pat__page_send(pat__page_op *self, pat__page_query query);

#endif
