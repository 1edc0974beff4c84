#include "catalogue.h"

HANDLE_TYPE(pat_script)

static const pat_script *script;
static const pat_str key = {"key", 3};
static const pat_str get[] = {{"GET", 3}, {"key", 3}}, bump[] = {{"INCR", 4}, {"key", 3}};
static const pat_durability unreplicated = {.replicas = 99, .wait_ms = 1};

static void open_handles(size_t variant) {
    (void)variant;
    script = HANDLE(pat_script, PAT_WRITES, S("return {redis.call('INCR', KEYS[1]), ARGV[1]}"));
}

static void fill(void) {
    stage_configure("maxmemory", "1gb");
    store(pat_command(PAT_WRITES, bump, 2, NULL));
}

/* More than an operation has room for without allocating. */
static pat_str long_text(void) {
    static const char zeros[1000];
    return (pat_str){zeros, sizeof zeros};
}

STAGE(1, open_handles, fill)

OPERATION(nothing, pat_ping())
OPERATION(nothing, pat_with_timeout(pat_ping(), PATIENCE_MS))
OPERATION(a_reply, pat_command(PAT_READS, get, 2, out))
OPERATION(a_reply, pat_command(PAT_WRITES, bump, 2, out))
OPERATION(a_reply, pat_durable(pat_command(PAT_READS, get, 2, out), &unreplicated))
OPERATION(a_reply, pat_script_call(script, &key, 1, (pat_str[]){long_text()}, 1, out))
OPERATION(a_report, pat_health_check(PAT_USE_SESSIONS | PAT_USE_LOCKS | PAT_USE_BILLING, out))
