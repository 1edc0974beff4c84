/* Rows for `make bench-cost`, which counts the instructions that the server executes for one
 * operation, by hand and through the library, at 1, 16 and 256 in flight.
 *
 * Each file in costs/ holds a group, which loads its data and then calls bench_cost() for each row.
 * The server runs under callgrind, some fifty times slower than usual, so keep the data small. */
#ifndef BENCH_COST_H
#define BENCH_COST_H

#include "bench.h"

/* A group whose server is a cluster of one node. */
#define BENCH_CLUSTER_GROUP(name) BENCH_DEFINE_GROUP(name, true)

enum {
    /* More subjects than are ever in flight, so no two waiting calls share one. Each count follows
     * a warm-up of this many operations, so every subject's keys already exist. */
    BENCH_SUBJECTS = 300,
    BENCH_HOT_SUBJECTS = 4,
};

/* A floor is for the baseline's instructions over ours; 0 means none. */
typedef struct {
    const char *name;                 /* One word: BENCH=group/name selects the row. */
    const char *title;                /* The operation and its baseline, for docs/performance.md. */
    bench_case work;                  /* Operations are numbered from 0 in each count. */
    double floor_alone, floor_loaded; /* At 1 and at 256 in flight. */
    void (*reset)(void);              /* Puts the data back before each count. May be NULL. */
} bench_cost_row;

/* Counts and reports the row, at the depths that BENCH selects. */
void bench_cost(bench_cost_row row);

#endif
