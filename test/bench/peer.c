/* A side that is another library, run by node. `make bench-peers` installs them. */
#include "harness.h"
#include "round.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PEER_ROUNDS = 3, PEER_ROUND_MS = 1000, QUICK_PEER_ROUND_MS = 20 };

static void read_line_from(char *const argv[], char *line, int size) {
    posix_spawn_file_actions_t actions;
    int ends[2], status;
    pid_t child;
    if (pipe(ends) != 0 || posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
        posix_spawnp(&child, argv[0], &actions, NULL, argv, environ) != 0)
        fatal("cannot run %s", argv[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (!output || !fgets(line, size, output) || waitpid(child, &status, 0) != child || status != 0)
        fatal("%s failed", argv[1]);
    (void)fclose(output);
}

static void drive_peer(const bench_side *side, bench_round *round) {
    const char *words[] = {"node",
                           getenv("BENCH_PEER"),
                           bench_server()->url,
                           side->label,
                           text("%d", bench_quick() ? QUICK_PEER_ROUND_MS : PEER_ROUND_MS),
                           NULL};
    char *argv[COUNT_OF(words)], line[256], *next = line;
    bench_result result = {0};
    memcpy(argv, words, sizeof argv);
    read_line_from(argv, line, sizeof line);
    double *const fields[] = {&result.per_second, &result.server_cpu_us, &result.p50_us,
                              &result.p99_us};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = strtod(next, &next);
    bench_round_set(round, result);
}

double bench_compare_peer(const char *library, bench_comparison comparison) {
    const char *script = getenv("BENCH_PEER");
    comparison.name = text("%s, against %s", comparison.name, library);
    if (!script || access(script, R_OK) != 0) {
        printf("  %s: skipped; `make bench-peers` installs it\n", comparison.name);
        return 0;
    }
    comparison.baseline = (bench_side){.label = library, .drive = drive_peer};
    const bench_outcome outcome = bench_compare_in(&comparison, PEER_ROUNDS, PEER_ROUND_MS, false);
    return outcome.contender.server_cpu_us / outcome.baseline.server_cpu_us;
}
