/* Usage: bench [--quick] RESULTS.tsv [GROUP...]
 *
 * Fails on an error or a wrong result. A missed floor is reported and is not a failure, because a
 * busy machine can cause one. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static bench_group *groups; /* In order of name. */
static bool quick;

void bench_register(bench_group *group) {
    bench_group **link = &groups;
    while (*link && strcmp((*link)->name, group->name) < 0)
        link = &(*link)->next;
    group->next = *link;
    *link = group;
}

bool bench_quick(void) {
    return quick;
}

size_t bench_scaled(size_t count) {
    return quick ? (count + 99) / 100 : count;
}

static const bench_group *find_group(const char *name) {
    for (const bench_group *group = groups; group; group = group->next)
        if (strcmp(group->name, name) == 0)
            return group;
    fputs("The groups are:\n", stderr);
    for (const bench_group *group = groups; group; group = group->next)
        fprintf(stderr, "  %s\n", group->name);
    fatal("no group is named \"%s\"", name);
}

static void run_group(const bench_group *group) {
    server_do(bench_server(), "FLUSHALL SYNC");
    bench_report_group(group->name);
    group->run();
}

int main(int argc, char **argv) {
    quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
    const int path_at = quick ? 2 : 1;
    if (argc <= path_at || argv[path_at][0] == '-')
        fatal("usage: bench [--quick] RESULTS.tsv [GROUP...]");
    char **const names = argv + path_at + 1;
    for (char **name = names; *name; name++)
        find_group(*name);

    signal(SIGPIPE, SIG_IGN); /* hiredis raises it when the server has gone. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    bench_format_subjects();
    bench_server_start();
    bench_report_open(argv[path_at]);
    for (char **name = names; *name; name++)
        run_group(find_group(*name));
    if (!*names)
        for (const bench_group *group = groups; group; group = group->next)
            run_group(group);
    bench_report_close();
    bench_server_stop();
    return EXIT_SUCCESS;
}
