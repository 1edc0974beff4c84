/* The table on standard output, and the same results as tab-separated values. */
#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <uv.h>

/* A row is a comparison, whose value is its ratio, or a figure, whose last columns are empty. */
static const char tsv_header[] =
    "kind\tgroup\tname\tvalue\tunit\tfloor\taim\tceiling\tverdict\tlowest_ratio\thighest_ratio"
    "\tbaseline\tbaseline_per_second\tbaseline_cpu_us\tbaseline_p50_us\tbaseline_p99_us"
    "\tcontender\tcontender_per_second\tcontender_cpu_us\tcontender_p50_us\tcontender_p99_us\n";

static FILE *tsv;
static const char *group;
static unsigned limits, misses;

static void print_machine(void) {
    uv_cpu_info_t *cpus = NULL;
    int count = 0;
    if (uv_cpu_info(&cpus, &count) == 0 && count > 0)
        printf("%d x %s\n", count, cpus[0].model);
    uv_free_cpu_info(cpus, count);
    printf("libpatterns %s, hiredis %d.%d.%d, libuv %s, redis_version %s on loopback TCP\n",
           pat_version(), HIREDIS_MAJOR, HIREDIS_MINOR, HIREDIS_PATCH, uv_version_string(),
           bench_info(bench_server(), "server", "redis_version"));
}

void bench_report_open(const char *tsv_path) {
    tsv = fopen(tsv_path, "w");
    if (!tsv)
        fatal("cannot write %s: %s", tsv_path, strerror(errno));
    fputs(tsv_header, tsv);
    print_machine();
}

void bench_report_group(const char *name) {
    group = name;
    printf("\n%-24s %12s %14s %10s %10s\n", name, "per second", "server us/op", "p50 us", "p99 us");
}

/* Counts a result against its floor or ceiling, and returns the word for it. */
static const char *judge(double limit, bool within, const char *met) {
    if (limit == 0 || bench_quick())
        return "";
    limits++;
    misses += !within;
    return within ? met : "MISSED";
}

static void print_target(const char *name, double target) {
    if (target != 0)
        printf(", %s %g", name, target);
}

static void print_verdict(const char *verdict) {
    printf("%s%s\n", *verdict ? ": " : "", verdict);
}

static void report_side(const char *label, const bench_result *result) {
    printf("    %-20s %12.0f %14.2f %10.0f %10.0f\n", label, result->per_second,
           result->server_cpu_us, result->p50_us, result->p99_us);
    fprintf(tsv, "\t%s\t%.0f\t%.3f\t%.1f\t%.1f", label, result->per_second, result->server_cpu_us,
            result->p50_us, result->p99_us);
}

void bench_report_comparison(const bench_comparison *comparison, const bench_outcome *outcome) {
    const bool reached_aim = comparison->aim != 0 && outcome->ratio >= comparison->aim;
    const char *verdict = judge(comparison->floor, outcome->ratio >= comparison->floor,
                                reached_aim ? "aim met" : "floor met");

    printf("  %s\n", comparison->name);
    fprintf(tsv, "ratio\t%s\t%s\t%.3f\tx\t%g\t%g\t0\t%s\t%.3f\t%.3f", group, comparison->name,
            outcome->ratio, comparison->floor, comparison->aim, verdict, outcome->lowest_ratio,
            outcome->highest_ratio);
    report_side(comparison->baseline.label, &outcome->baseline);
    report_side(comparison->contender.label, &outcome->contender);
    fputc('\n', tsv);
    printf("    %-20s %11.2fx   rounds %.2f to %.2f", "ratio", outcome->ratio,
           outcome->lowest_ratio, outcome->highest_ratio);
    print_target("floor", comparison->floor);
    print_target("aim", comparison->aim);
    print_verdict(verdict);
}

void bench_figure(const char *name, double value, const char *unit, double ceiling) {
    const char *verdict = judge(ceiling, value <= ceiling, "ceiling met");
    printf("  %s: %.2f %s", name, value, unit);
    print_target("ceiling", ceiling);
    print_verdict(verdict);
    fprintf(tsv, "figure\t%s\t%s\t%.3f\t%s\t0\t0\t%g\t%s\t\t\t\t\t\t\t\t\t\t\t\t\n", group, name,
            value, unit, ceiling, verdict);
}

void bench_report_close(void) {
    if (ferror(tsv) || fclose(tsv) != 0)
        fatal("cannot write the results: %s", strerror(errno));
    if (bench_quick())
        printf("\nA quick run shows that the benchmarks work. Its figures mean nothing.\n");
    else
        printf("\n%u of %u floors and ceilings met.\n", limits - misses, limits);
}
