/* What a web page asks for, in one pipeline: a session touch, a token bucket, the user's rank and
 * the top ten. */
#ifndef BENCH_CASES_PAGE_VIEW_H
#define BENCH_CASES_PAGE_VIEW_H

#include "boards.h"
#include "limits.h"
#include "sessions.h"

typedef struct {
    session_case sessions;
    limit_case limit;
    board_case board;
} page_view_case;

/* Makes the handles, and stores a session for each user and a board of that many members. The
 * bucket takes its limit and window from limit. */
page_view_case page_view_case_new(size_t users, size_t members, pat_ratelimit_options limit);
void page_view_case_free(page_view_case *page);

bench_case page_views(const page_view_case *page);

#endif
