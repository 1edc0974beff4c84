/* A fixed-window limit, against the classic INCR and EXPIRE script. Nothing is denied. */
#include "bench/bench.h"
#include "support/certificate.h"
#include "support/cluster.h"

enum { SUBJECTS = 10000, LIMIT = 1000000000, IN_FLIGHT = 256, THREADS = 32 };

static const char classic_script[] =
    "local count = redis.call('INCR', KEYS[1])\n"
    "if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end\n"
    "return count\n";

static size_t append_classic(const void *sha, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "classic:", bench_subject(i, SUBJECTS));
    const pat_str argv[] = {pat_cstr("EVALSHA"), pat_cstr(sha), pat_cstr("1"), key, pat_cstr("60")};
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool count_is_allowed(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER && reply->integer >= 1 && reply->integer <= LIMIT;
}

static pat_op build_check(const void *limiter, uint64_t i, void *verdict) {
    return ratelimit_check(limiter, bench_subject(i, SUBJECTS), 1, verdict);
}

static bool verdict_is_allowed(const void *limiter, uint64_t i, void *result) {
    (void)limiter, (void)i;
    const pat_verdict *verdict = result;
    return verdict->allowed && verdict->remaining < LIMIT;
}

static const bench_commands classic = {{{append_classic, count_is_allowed}}};
static const bench_ops checks = {sizeof(pat_verdict), {{build_check, verdict_is_allowed}}};

static pat_ratelimit *limiter_new(void) {
    const pat_ratelimit_options options = {
        .name = "bench", .algorithm = PAT_FIXED_WINDOW, .limit = LIMIT, .window_ms = 60000};
    return BENCH_MAKE(pat_ratelimit_new, &options);
}

BENCH_GROUP(fixed_window) {
    const char *sha = server_text(bench_server(), "SCRIPT LOAD %s", classic_script);
    pat_ratelimit *limiter = limiter_new();
    const bench_side on_loop = bench_on_loop(IN_FLIGHT, &checks, limiter);

    bench_figure("server memory per subject", bench_bytes_per_item(on_loop, SUBJECTS), "bytes", 0);
    bench_compare((bench_comparison){
        .name = "libuv, 256 in flight, against a pipeline 256 deep",
        .baseline = bench_pipelined(IN_FLIGHT, &classic, sha),
        .contender = on_loop,
        .floor = 2.2,
        .aim = 3,
    });
    bench_compare((bench_comparison){
        .name = "32 threads on one client, against a connection each",
        .baseline = bench_connection_each(THREADS, &classic, sha),
        .contender = bench_on_client(THREADS, &checks, limiter),
        .floor = 1.3,
        .aim = 2,
    });
    bench_compare((bench_comparison){
        .name = "one thread",
        .baseline = bench_connection_each(1, &classic, sha),
        .contender = bench_on_client(1, &checks, limiter),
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
    pat_ratelimit_free(limiter);
}

/* The same checks on other servers. Debian's hiredis speaks neither TLS nor Cluster, so the
 * baseline stays on the plain server. */
static void compare_on(const char *name, const bench_deployment *deployment) {
    pat_ratelimit *limiter = limiter_new();
    bench_side elsewhere = bench_on_loop(IN_FLIGHT, &checks, limiter);
    elsewhere.deployment = deployment;
    bench_compare((bench_comparison){
        .name = name,
        .baseline = bench_pipelined(IN_FLIGHT, &classic,
                                    server_text(bench_server(), "SCRIPT LOAD %s", classic_script)),
        .contender = elsewhere,
    });
    pat_ratelimit_free(limiter);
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
