/* A fixed-window limit, against the classic INCR and EXPIRE script. Nothing is denied. */
#include "bench/cases/limits.h"
#include "support/certificate.h"
#include "support/cluster.h"

enum { SUBJECTS = 10000, LIMIT = 1000000000, IN_FLIGHT = 256, THREADS = 32 };

static limit_case fixed_window(void) {
    return limit_case_new(
        (pat_ratelimit_options){.algorithm = PAT_FIXED_WINDOW, .limit = LIMIT, .window_ms = 60000},
        SUBJECTS);
}

BENCH_GROUP(fixed_window) {
    const limit_case limit = fixed_window();
    const bench_case checks = limit_checks(&limit);
    const bench_side on_loop = bench_on_loop(IN_FLIGHT, checks.library, &limit);

    bench_figure("server memory per subject", bench_bytes_per_item(on_loop, SUBJECTS), "bytes", 0);
    bench_compare((bench_comparison){
        .name = "libuv, 256 in flight, against a pipeline 256 deep",
        .baseline = bench_pipelined(IN_FLIGHT, checks.by_hand, &limit),
        .contender = on_loop,
        .floor = 2.2,
        .aim = 3,
    });
    bench_compare((bench_comparison){
        .name = "32 threads on one client, against a connection each",
        .baseline = bench_connection_each(THREADS, checks.by_hand, &limit),
        .contender = bench_on_client(THREADS, checks.library, &limit),
        .floor = 1.3,
        .aim = 2,
    });
    bench_compare((bench_comparison){
        .name = "one thread",
        .baseline = bench_connection_each(1, checks.by_hand, &limit),
        .contender = bench_on_client(1, checks.library, &limit),
        .floor = 0.7,
        .aim = 0.9,
    });

    const double cpu_share = bench_compare_peer(
        "rate-limiter-flexible",
        (bench_comparison){.name = "256 in flight", .contender = on_loop, .floor = 5});
    if (cpu_share > 0)
        bench_figure("our share of its server CPU", 100 * cpu_share, "%", 100.0 / 3);

    /* The ceiling is about a byte an operation; the smallest leak would take 32. */
    const bench_result long_run = bench_repeat(on_loop, bench_scaled(1000000));
    bench_figure("client memory growth over a million checks", long_run.resident_growth / 1024,
                 "KiB", 1024);
    pat_ratelimit_free(limit.limiter);
}

BENCH_GROUP(embedded) {
    const limit_case limit = fixed_window();
    const bench_ops *const checks = limit_checks(&limit).library;
    bench_compare((bench_comparison){
        .name = "in epoll, 256 in flight, against the libuv client",
        .baseline = bench_on_loop(IN_FLIGHT, checks, &limit),
        .contender = bench_embedded(IN_FLIGHT, checks, &limit),
        .floor = 0.9,
    });
    bench_compare((bench_comparison){
        .name = "the same, one at a time",
        .baseline = bench_on_loop(1, checks, &limit),
        .contender = bench_embedded(1, checks, &limit),
    });
    pat_ratelimit_free(limit.limiter);
}

/* The same checks on other servers. Debian's hiredis speaks neither TLS nor Cluster, so the
 * baseline stays on the plain server. */
static void compare_on(const char *name, const bench_deployment *deployment) {
    const limit_case limit = fixed_window();
    const bench_case checks = limit_checks(&limit);
    bench_side elsewhere = bench_on_loop(IN_FLIGHT, checks.library, &limit);
    elsewhere.deployment = deployment;
    bench_compare((bench_comparison){
        .name = name,
        .baseline = bench_pipelined(IN_FLIGHT, checks.by_hand, &limit),
        .contender = elsewhere,
    });
    pat_ratelimit_free(limit.limiter);
}

BENCH_GROUP(tls) {
    const certificate authority = authority_new();
    const certificate own = certificate_issue(&authority, LOOPBACK_NAMES);
    server *secured =
        server_start(&(server_options){.tls = true, .config = tls_config(&authority, &own)});
    const pat_client_options options = {.url = secured->url, .tls_ca_file = authority.file};
    compare_on("fixed window over TLS, against hiredis without",
               &(bench_deployment){options, &secured, 1});
    server_free(secured);
    remove_tree(authority.dir);
}

BENCH_GROUP(cluster) {
    cluster nodes = cluster_start(CLUSTER_PRIMARIES, NULL);
    const pat_client_options options = {.url = nodes.nodes[0]->url};
    compare_on("fixed window on three nodes, against hiredis on one",
               &(bench_deployment){options, nodes.nodes, nodes.count});
    cluster_free(&nodes);
}
