#include "bench/cases/sessions.h"
#include "bench/cost.h"

BENCH_GROUP(sessions) {
    session_case sessions = session_case_new(BENCH_SUBJECTS);
    session_case_load(&sessions);
    bench_cost((bench_cost_row){.name = "touch",
                                .title = "Session touch, against HGETALL and EXPIRE",
                                .work = session_touches(&sessions),
                                .floor_alone = 1,
                                .floor_loaded = 1});
    session_case_free(&sessions);
}
