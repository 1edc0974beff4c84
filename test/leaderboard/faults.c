/* Lost, false and malformed replies, and a server that restarts. */
#include "helpers.h"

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

/* A union of three small sources calls this many scripts before the one that commits. */
enum { STEPS = 6, SECOND_ADD = 3 };

static pat_standing unite_despite(proxy_fault fault, pat_status wanted) {
    const pat_leaderboard *sum = BOARD(.name = "sum"), *source = BOARD(.key = "source");
    const pat_weighted_board sources[] = {{source, 1}, {source, 1}, {source, 1}};
    pat_standing standing;
    redis = server_start(NULL);
    wire = proxy_start(redis);
    const pat_client_options options = {.url = proxy_url(wire), .timeout_ms = PATIENCE_MS};
    pat_client *client = MUST_MAKE(pat_client_new, &options);
    server_do(redis, "ZADD source 1 ann 2 bob");
    proxy_inject(wire, fault);
    RUN_FAILS(client, leaderboard_union(sum, sources, COUNT_OF(sources), 0, NULL), wanted);
    RUN_OK(client, leaderboard_rank(sum, S("bob"), &standing));
    EXPECT_INT(proxy_count(wire).faults, 1);
    pat_client_free(client);
    proxy_free(wire);
    server_free(redis);
    return standing;
}

TEST(a_union_counts_each_score_once_when_a_reply_is_lost, .rows = STEPS) {
    const proxy_fault fault = {.action = DROP_REPLY, .command = "EVALSHA", .skip = row};
    EXPECT_DOUBLE(unite_despite(fault, PAT_OK).score, 6);
}

/* As after a failover to a replica that lagged. The staging board still has the right size. */
TEST(a_union_notices_that_a_confirmed_step_was_lost) {
    const proxy_fault fault = {
        .action = ANSWER_INSTEAD, .command = "EVALSHA", .skip = SECOND_ADD, .bytes = S(":2\r\n")};
    EXPECT(!unite_despite(fault, PAT_EUNAVAILABLE).found);
}

static const char *const wrong_transactions[] = {
    "+OK\r\n",
    "*-1\r\n",
    "*2\r\n:1\r\n:0\r\n",
    "*3\r\n+a\r\n+b\r\n+c\r\n",
    "*3\r\n:1\r\n:0\r\n*0\r\n",
    "*3\r\n:-1\r\n:0\r\n*1\r\n$1\r\n5\r\n",
    "*3\r\n:1\r\n:1\r\n*1\r\n$1\r\n5\r\n",
    "*3\r\n:1\r\n$-1\r\n*1\r\n$1\r\n5\r\n",
    "*3\r\n:1\r\n:0\r\n*1\r\n$1\r\nx\r\n",
};

TEST(a_transaction_with_a_reply_of_the_wrong_shape_is_a_protocol_error) {
    const pat_leaderboard *board = BOARD(.name = "best");
    redis = server_start(NULL);
    wire = proxy_start(redis);
    const pat_client_options options = {.url = proxy_url(wire), .timeout_ms = PATIENCE_MS};
    for (size_t i = 0; i < 2 * COUNT_OF(wrong_transactions); i++) {
        pat_client *client = MUST_MAKE(pat_client_new, &options);
        RUN_OK(client, leaderboard_rank(board, S("ann"), NULL)); /* These two are the trials. */
        RUN_OK(client, leaderboard_top(board, 0, 10, NULL));
        proxy_inject(wire, (proxy_fault){.action = REPLACE_REPLY,
                                         .command = "EXEC",
                                         .bytes = pat_cstr(wrong_transactions[i / 2])});
        RUN_FAILS(client,
                  i % 2 ? leaderboard_top(board, 0, 10, &page)
                        : leaderboard_rank(board, S("ann"), NULL),
                  PAT_EPROTOCOL);
        pat_client_free(client);
    }
    proxy_free(wire);
    server_free(redis);
}
