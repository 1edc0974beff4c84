#include "bench/cases/page_view.h"
#include "bench/cost.h"

enum { MEMBERS = 10000, HOUR_MS = 3600000, LIMIT = 100 };

BENCH_GROUP(page_view) {
    page_view_case page = page_view_case_new(
        BENCH_SUBJECTS, MEMBERS, (pat_ratelimit_options){.limit = LIMIT, .window_ms = HOUR_MS});
    bench_cost((bench_cost_row){.name = "page",
                                .title = "Page view: touch, token bucket, rank and top ten",
                                .work = page_views(&page),
                                .floor_alone = 0.85});
    page_view_case_free(&page);
}
