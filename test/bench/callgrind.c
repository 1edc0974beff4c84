/* Each ECHO makes callgrind write a numbered profile of all that ran since the last one. */
#include "callgrind.h"
#include "harness.h"
#include "round.h"
#include "support/cluster.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Keeps out the work that depends on how slowly the server runs. */
static const char steady_config[] = "hz 1\n"
                                    "dynamic-hz no\n"
                                    "activerehashing no\n"
                                    "slowlog-log-slower-than -1\n";

static const char *profiles;
static redisContext *marker;
static unsigned marks;

static const char *profile_path(unsigned number) {
    return text("%s/part.%u", profiles, number);
}

static void mark(void) {
    redisReply *reply = redisCommand(marker, "ECHO mark");
    if (!reply)
        fatal("hiredis: %s", marker->errstr);
    reply_discard(reply);
    marks++;
}

static void form_cluster(void) {
    server_do(bench_server(), "CLUSTER ADDSLOTSRANGE 0 %d", CLUSTER_SLOTS - 1);
    WAIT_UNTIL(strstr(server_text(bench_server(), "CLUSTER INFO"), "cluster_state:ok"));
}

void callgrind_start(const char *directory, bool as_cluster) {
    static const char *wrapper[] = {"valgrind",
                                    "--tool=callgrind",
                                    "--dump-before=echoCommand",

                                    "--vgdb=no",
                                    NULL,
                                    NULL};
    wrapper[COUNT_OF(wrapper) - 2] = text("--callgrind-out-file=%s/part", directory);
    const char *config = as_cluster ? text("%scluster-enabled yes\ncluster-port %d\n"
                                           "cluster-announce-ip 127.0.0.1",
                                           steady_config, port_reserve().number)
                                    : steady_config;
    bench_server_start(&(server_options){.config = config, .wrapper = wrapper});
    if (as_cluster)
        form_cluster();
    profiles = directory;
    marker = bench_connect();
    marks = 0;
}

void callgrind_stop(void) {
    redisFree(marker);
    bench_server_stop();
    unlink(text("%s/part", profiles));
}

static double instructions_in(const char *path) {
    static const char label[] = "summary:";
    FILE *profile = fopen(path, "re");
    if (!profile)
        fatal("callgrind wrote no profile; the server must export echoCommand: %s: %s", path,
              strerror(errno));
    char line[1024];
    double total = 0;
    while (total == 0 && fgets(line, sizeof line, profile))
        if (strncmp(line, label, sizeof label - 1) == 0)
            total = strtod(line + sizeof label - 1, NULL);
    (void)fclose(profile);
    if (total == 0)
        fatal("%s has no summary", path);
    return total;
}

double callgrind_count(const bench_side *side, size_t warm_up, size_t count, const char *name) {
    /* Collecting Lua's garbage costs more with every script that is loaded. */
    bench_reload_scripts();
    bench_round_between_marks(side, warm_up, count, mark);
    const double total = instructions_in(profile_path(marks));
    if (unlink(profile_path(marks - 1)) != 0 ||
        rename(profile_path(marks), text("%s/%s", profiles, name)) != 0)
        fatal("cannot keep the profile %s: %s", name, strerror(errno));
    return total / (double)count;
}
