/* How long a long operation holds the server at a time, by the server's own SLOWLOG. */
#include "harness.h"

#include <uv.h>

enum { LOGGED_FROM_US = 1000, LOG_LENGTH = 100000, DURATION_AT = 2 };

static double slowest_logged_ms(void) {
    redisReply *log = server_command(bench_server(), "SLOWLOG GET -1");
    if (log->type != REDIS_REPLY_ARRAY || log->elements >= LOG_LENGTH)
        fatal("SLOWLOG is unreadable or has overflowed");
    long long slowest_us = LOGGED_FROM_US;
    for (size_t i = 0; i < log->elements; i++)
        if (log->element[i]->element[DURATION_AT]->integer > slowest_us)
            slowest_us = log->element[i]->element[DURATION_AT]->integer;
    reply_discard(log);
    return (double)slowest_us / 1e3;
}

void bench_slowest_command(const char *name, pat_client *client, pat_op op, double ceiling_ms) {
    const server *const target = bench_server();
    server_do(target, "CONFIG SET slowlog-log-slower-than %d slowlog-max-len %d", LOGGED_FROM_US,
              LOG_LENGTH);
    server_do(target, "SLOWLOG RESET");
    const uint64_t began_ns = uv_hrtime();
    bench_run(client, op);
    bench_figure(text("%s, in all", name), (double)(uv_hrtime() - began_ns) / 1e6, "ms", 0);
    bench_figure(text("%s, slowest command", name), slowest_logged_ms(), "ms", ceiling_ms);
    server_do(target, "CONFIG SET slowlog-log-slower-than 10000 slowlog-max-len 128");
    server_do(target, "SLOWLOG RESET");
}
