/* Usage: bench [--quick] RESULTS.tsv [GROUP...]
 *
 * Fails on an error or a wrong result. A missed floor is reported and is not a failure, because a
 * busy machine can cause one. */
#include "harness.h"

#include <stdlib.h>

static void run_group(const bench_group *group) {
    bench_report_group(group->name);
    bench_run_group(group);
}

int main(int argc, char **argv) {
    bench_set_quick(argc > 1 && strcmp(argv[1], "--quick") == 0);
    const int path_at = bench_quick() ? 2 : 1;
    if (argc <= path_at || argv[path_at][0] == '-')
        fatal("usage: bench [--quick] RESULTS.tsv [GROUP...]");
    char **const names = argv + path_at + 1;
    for (char **name = names; *name; name++)
        bench_find_group(*name);

    bench_init();
    bench_server_start(&(server_options){.config = "hz 10"}); /* Redis's own default. */
    bench_report_open(argv[path_at]);
    for (char **name = names; *name; name++)
        run_group(bench_find_group(*name));
    if (!*names)
        for (const bench_group *group = bench_groups(); group; group = group->next)
            run_group(group);
    bench_report_close();
    bench_server_stop();
    return EXIT_SUCCESS;
}
