/* Options that change, a server's clock that steps, and keys that disappear. */
#include "helpers.h"

#include "support/stepped_server.h"

static stepped_server redis;

static void setup(void) {
    redis = stepped_server_start(NULL);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = redis.server->url, .timeout_ms = PATIENCE_MS});
}

static void teardown(void) {
    free_boards();
    pat_client_free(db);
    server_free(redis.server);
}

FIXTURE(setup, teardown)

static int64_t ttl_ms(const char *key) {
    return server_integer(redis.server, "PTTL %s", key);
}

TEST(a_submit_applies_a_new_keep_ms_to_every_key, .rows = 4) {
    static const int64_t keeps_ms[] = {DAY_MS, 9 * DAY_MS, PAT_OFF, 2 * DAY_MS};
    static fake_clock time_now;
    const bool indexed = row % 2;
    pat_standing standing;
    for (size_t i = 0; i < COUNT_OF(keeps_ms); i++) {
        const pat_leaderboard *board =
            BOARD(.period = PAT_DAILY, .keep_ms = keeps_ms[i],
                  .clock = fake_clock_start(&time_now, NEW_YEAR_MS),
                  .ties = indexed ? PAT_TIES_LATEST : PAT_TIES_BY_MEMBER,
                  .ranking = indexed ? PAT_RANK_DENSE : PAT_RANK_ORDINAL);
        RUN_OK(db,
               leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, row / 2 ? &standing : NULL));
        redisReply *const keys = server_command(redis.server, "KEYS *");
        EXPECT_INT(keys->elements, indexed ? 3 : 1);
        for (size_t k = 0; k < keys->elements; k++)
            if (keeps_ms[i] == PAT_OFF)
                EXPECT_INT(ttl_ms(keys->element[k]->str), -1);
            else
                EXPECT_BETWEEN(ttl_ms(keys->element[k]->str) - DAY_MS, keeps_ms[i] - MINUTE_MS,
                               keeps_ms[i]);
        freeReplyObject(keys);
    }
}

TEST(a_raised_cap_and_another_ranking_apply_at_once) {
    fill(BOARD(.max_members = 2), "ann=3 bob=3 cy=1");
    const pat_leaderboard *board = BOARD(.max_members = 3, .ranking = PAT_RANK_COMPETITION);
    fill(board, "dee=2 ed=1");
    EXPECT_BOARD(board, "1:bob=3 1:ann=3 3:dee=2");
}

TEST(ties_keep_their_order_across_a_step, .rows = 2) {
    const pat_leaderboard *board = BOARD(.ties = PAT_TIES_EARLIEST);
    fill(board, "cy=1");
    stepped_server_set_offset(&redis, row ? HOUR_MS : -HOUR_MS);
    fill(board, "ann=1");
    stepped_server_set_offset(&redis, 0);
    fill(board, "bob=1");
    EXPECT_BOARD(board, "1:cy=1 2:ann=1 3:bob=1");
}

TEST(a_step_changes_only_the_decaying_scores_written_during_it, .rows = 2) {
    const pat_leaderboard *board = BOARD(.half_life_ms = DAY_MS);
    fill(board, "ann=1000");
    stepped_server_set_offset(&redis, row ? DAY_MS : -DAY_MS);
    fill(board, "bob=1000");
    stepped_server_set_offset(&redis, 0);
    EXPECT_BETWEEN(rank(board, "ann").score, 999, 1000);
    EXPECT_BETWEEN(rank(board, "bob").score, row ? 1998 : 499, row ? 2000 : 500);
    EXPECT_BETWEEN(submit(board, "bob", 1000, PAT_SCORE_SET).score, 999, 1000);
}

#define INDEXED "best:board-first-dense"

static const pat_leaderboard *indexed_board(void) {
    return BOARD(.ties = PAT_TIES_EARLIEST, .ranking = PAT_RANK_DENSE, .data_name = "names");
}

static const char *const keys[] = {INDEXED, "names:board-data", INDEXED ":stamps{" INDEXED "}",
                                   INDEXED ":levels{" INDEXED "}"};

TEST(a_lost_key_gives_right_answers_or_errors, .rows = COUNT_OF(keys)) {
    const pat_leaderboard *board = indexed_board();
    const pat_weighted_board source = {board, 1};
    const pat_status wanted = row < 2 ? PAT_OK : PAT_EDATA;
    fill(board, "ann=3 bob=2");
    RUN_OK(db, leaderboard_set_data(board, S("ann"), S("Ann")));
    EXPECT_INT(server_integer(redis.server, "DEL %s", keys[row]), 1);
    const pat_op ops[] = {leaderboard_rank(board, S("ann"), NULL),
                          leaderboard_top(board, 0, 5, NULL),
                          leaderboard_around(board, S("ann"), 3, NULL),
                          leaderboard_between(board, 0, 9, 0, 3, NULL),
                          leaderboard_friends(board, &S("ann"), 1, NULL),
                          leaderboard_remove(board, S("bob"), NULL),
                          leaderboard_union(BOARD(.name = "sum"), &source, 1, 0, NULL),
                          leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], wanted);
    if (wanted != PAT_OK) {
        RUN_OK(db, leaderboard_clear(board));
        fill(board, "ann=1");
    }
    EXPECT_BOARD(board, row == 1 ? "1:ann=4" : "1:ann=1");
    EXPECT_INT(page.entries[0].data.ptr == NULL, row == 1);
}

static proxy *wire;

static void unite(size_t index, void *status) {
    pat_client *client = MUST_MAKE(
        pat_client_new, &(pat_client_options){.url = proxy_url(wire), .timeout_ms = PATIENCE_MS});
    const pat_weighted_board source = {BOARD(.key = "source"), 1};
    (void)index;
    *(pat_status *)status =
        pat_run(client, leaderboard_union(indexed_board(), &source, 1, 0, NULL), NULL);
    pat_client_free(client);
}

/* The last row steps the clock past the expiry of them all. */
enum { STAGING_KEYS = 5 };

TEST(a_union_that_loses_a_staging_key_changes_nothing, .rows = STAGING_KEYS + 1, .threaded = true) {
    pat_status status;
    wire = proxy_start(redis.server);
    fill(indexed_board(), "ann=1");
    server_do(redis.server, "EVAL %s 1 source",
              "for i = 1, 1000 do redis.call('ZADD', KEYS[1], i, i) end");
    proxy_inject(wire, (proxy_fault){.action = HOLD_REPLY, .command = "EVALSHA", .skip = 6});
    thread_group *builder = threads_start(1, unite, &status);
    WAIT_UNTIL(server_calls(redis.server, "zscan") == 4);
    if (row < STAGING_KEYS)
        EXPECT_INT(server_integer(redis.server, "EVAL %s 0 %d",
                                  "local keys = redis.call('KEYS', '*:union-*') table.sort(keys) "
                                  "redis.call('DEL', keys[ARGV[1] + 1]) return #keys",
                                  row),
                   STAGING_KEYS);
    else
        stepped_server_set_offset(&redis, HOUR_MS);
    proxy_release(wire);
    threads_join(builder);
    EXPECT(status == PAT_EUNAVAILABLE || status == PAT_EDATA);
    EXPECT_BOARD(indexed_board(), "1:ann=1");
    proxy_free(wire);
}
