#include "rig.h"

enum { MEMBERS = 3000 };

static server *redis;
static proxy *wire;

FIXTURE(NULL, free_boards)

static void unite(size_t index, void *total) {
    const pat_client_options options = {.url = proxy_url(wire), .timeout_ms = PATIENCE_MS};
    const pat_weighted_board source = {BOARD(.key = "source"), 1};
    pat_client *client = MUST_MAKE(pat_client_new, &options);
    (void)index;
    RUN_OK(client, leaderboard_union(BOARD(.name = "sum"), &source, 1, 0, total));
    pat_client_free(client);
}

/* The held reply is a scan's, which is sent again, with its cursor, to the new process. */
TEST(a_union_misses_nobody_when_the_server_restarts, .threaded = true) {
    int64_t total;
    redis = server_start(NULL);
    wire = proxy_start(redis);
    server_do(redis, "EVAL %s 1 source %d",
              "for i = 1, ARGV[1] do redis.call('ZADD', KEYS[1], i, i) end", MEMBERS);
    proxy_inject(wire, (proxy_fault){.action = HOLD_REPLY, .command = "EVALSHA", .skip = 14});
    thread_group *builder = threads_start(1, unite, &total);
    WAIT_UNTIL(server_calls(redis, "zscan") == 8);
    server_do(redis, "SAVE");
    server_restart(redis);
    proxy_cut(wire);
    proxy_release(wire);
    threads_join(builder);
    EXPECT_INT(total, MEMBERS);
    proxy_free(wire);
    server_free(redis);
}
