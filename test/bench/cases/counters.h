/* Adding to a counter, against bare INCRBY. */
#ifndef BENCH_CASES_COUNTERS_H
#define BENCH_CASES_COUNTERS_H

#include "bench/bench.h"

enum { COUNTER_DELTA = 3 };

typedef struct {
    const pat_counter *counter;
    size_t subjects;
} counter_case;

bench_case counter_adds(const counter_case *counters);

#endif
