/* A prefork web server: many processes with one request each, so that nothing fuses. */
#include "bench/cases/page_view.h"

enum { PROCESSES = 16, USERS = 10000, LIMIT = 10000, HOUR_MS = 3600000 };

BENCH_GROUP(page_view) {
    page_view_case page = page_view_case_new(
        USERS, USERS, (pat_ratelimit_options){.limit = LIMIT, .window_ms = HOUR_MS});
    const bench_case views = page_views(&page);
    const bench_side by_hand = bench_pipelined(1, views.by_hand, &page),
                     library = bench_on_client(1, views.library, &page);
    bench_compare((bench_comparison){
        .name = "16 processes, one request each, by the server's processor time",
        .baseline = bench_in_processes(PROCESSES, &by_hand),
        .contender = bench_in_processes(PROCESSES, &library),
        .floor = 0.85,
        .aim = 1,
        .by_server_time = true,
    });
    page_view_case_free(&page);
}
