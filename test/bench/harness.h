/* What the harness's own files share. Groups need only bench.h. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "bench.h"

/* Whether this is a smoke run: everything is exercised, and nothing is judged. */
bool bench_quick(void);

void bench_set_quick(bool quick);

/* The first of the program's groups, which are in order of name. */
const bench_group *bench_groups(void);

/* Returns the group of that name. If there is none, it lists the groups and ends the run. */
const bench_group *bench_find_group(const char *name);

/* Empties the server, forgets the scripts of the group before, and runs the group. */
void bench_run_group(const bench_group *group);

/* Prepares the process for a run: signals, standard output and the subjects. */
void bench_init(void);

void bench_format_subjects(void);

/* Starts the server that bench_server() returns. One runs at a time. */
void bench_server_start(const server_options *options);
void bench_server_stop(void);

/* Gives the server a new Lua interpreter, which holds only the scripts of bench_script(). */
void bench_reload_scripts(void);
void bench_forget_scripts(void);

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
