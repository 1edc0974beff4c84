#include "bench/cases/locks.h"
#include "bench/cost.h"

/* Far more than are in flight, so that no acquisition meets a lock that is still held. */
enum { RESOURCES = 1000000 };

BENCH_GROUP(locks) {
    const lock_case locks = lock_case_new(RESOURCES);
    bench_cost((bench_cost_row){.name = "cycle",
                                .title = "Lock and release, against SET NX and a script",
                                .work = lock_cycles(&locks),
                                .floor_alone = 0.4,
                                .floor_loaded = 0.9,
                                .reset = bench_flush});
    pat_locks_free(locks.locks);
}
