/* A server under callgrind, and the instructions that it executes for some work. */
#ifndef BENCH_CALLGRIND_H
#define BENCH_CALLGRIND_H

#include "bench.h"

/* Starts the server that bench_server() returns, alone or as a cluster of one node. Its profiles go
 * to directory, which must be an absolute path. */
void callgrind_start(const char *directory, bool as_cluster);
void callgrind_stop(void);

/* Performs warm_up operations and then count more, and returns the server's instructions for each
 * of the latter. Their profile, for callgrind_annotate, is left in the directory under that name.
 */
double callgrind_count(const bench_side *side, size_t warm_up, size_t count, const char *name);

#endif
