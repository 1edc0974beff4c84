/* What the harness's own files share. Groups need only bench.h. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "bench.h"

/* Whether this is a smoke run: everything is exercised, and nothing is judged. */
bool bench_quick(void);

void bench_format_subjects(void);

void bench_server_start(void);
void bench_server_stop(void);

/* Returns a field of INFO, which lasts as text() does. */
const char *bench_info(const server *source, const char *section, const char *field);

/* The medians of a comparison's rounds, and the extremes of the ratio in a pair of rounds. */
typedef struct {
    bench_result baseline, contender;
    double ratio, lowest_ratio, highest_ratio;
} bench_outcome;

/* bench_compare(), in at most 15 rounds. A baseline that is a process of its own warms itself up.
 */
bench_outcome bench_compare_in(const bench_comparison *comparison, size_t rounds, uint64_t round_ms,
                               bool warms_up);

/* The report goes to standard output and to the file at tsv_path. */
void bench_report_open(const char *tsv_path);
void bench_report_group(const char *name);
void bench_report_comparison(const bench_comparison *comparison, const bench_outcome *outcome);
void bench_report_close(void);

#endif
