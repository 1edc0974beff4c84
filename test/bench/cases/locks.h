/* Acquiring and releasing an uncontended lock, against SET NX and a script, which give no fence. */
#ifndef BENCH_CASES_LOCKS_H
#define BENCH_CASES_LOCKS_H

#include "bench/bench.h"

typedef struct {
    pat_locks *locks; /* The caller frees it. */
    size_t resources; /* More than are in flight. */
    pat_str release_sha;
} lock_case;

/* Makes the handle and loads the baseline's script. */
lock_case lock_case_new(size_t resources);

bench_case lock_cycles(const lock_case *locks);

#endif
