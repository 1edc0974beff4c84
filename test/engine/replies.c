/* Whatever a server sends, the outcome is a status, and the client goes on. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

static void answer_with(const char *name, const char *bytes) {
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, name, .bytes = pat_cstr(bytes)});
}

static const char *const malformed[] = {
    "?what\r\n",
    ":twelve\r\n",
    ":99999999999999999999\r\n",
    "$-5\r\n",
    "$x\r\n",
    "$1073741825\r\n",
    "*2\r\n:1\r\n$9000000000\r\nthe start",
    "*-5\r\n",
    "*16777217\r\n",
    "*2147483647\r\n",
    "*2\r\n*16000000\r\n*16000000\r\n",
    "%1\r\n+key\r\n+value\r\n",
    ">1\r\n+push\r\n",
};

TEST(a_malformed_reply_is_a_protocol_error, .rows = COUNT_OF(malformed)) {
    answer_with("GET", malformed[row]);
    redisReply *reply;
    RUN_FAILS(client, command(PAT_READS, "GET key", &reply), PAT_EPROTOCOL);
    EXPECT(!reply);
    expect_echo(client, "afresh");
}

TEST(endless_nesting_is_a_protocol_error) {
    enum { DEPTH = 100000 };
    static char nested[DEPTH * 4 + sizeof ":1\r\n"];
    char *end = nested;
    for (int i = 0; i < DEPTH; i++)
        end = stpcpy(end, "*1\r\n");
    stpcpy(end, ":1\r\n");
    answer_with("GET", nested);
    RUN_FAILS(client, command(PAT_READS, "GET key", NULL), PAT_EPROTOCOL);
    expect_echo(client, "afresh");
}

TEST(a_malformed_reply_leaves_the_writes_behind_it_in_doubt) {
    answer_with("GET", "?\r\n");
    pat_op ops[] = {command(PAT_READS, "GET key", NULL), bump()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EINDOUBT);
    EXPECT_OUTCOME(errs[1], PAT_EINDOUBT);
}

TEST(a_senseless_reply_costs_one_connection_wherever_it_stands, .rows = 2) {
    answer_with("PING", ":1\r\n");
    pat_op ops[10] = {row == 0 ? command(PAT_READS, "GET key", NULL) : (pat_op){NULL}, pat_ping()};
    for (size_t i = 2; i < COUNT_OF(ops); i++)
        ops[i] = command(PAT_READS, "GET key", NULL);
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[1], PAT_EPROTOCOL);
    EXPECT_INT(proxy_count(wire).connections, 2);
}

TEST(a_surplus_reply_reaches_nobody) {
    answer_with("GET", "$-1\r\n$7\r\nsurplus\r\n");
    RUN_OK(client, command(PAT_READS, "GET key", NULL));
    expect_echo(client, "mine");
}

static const char *const wrong_shapes[] = {
    "+OK\r\n",
    "$-1\r\n",
    "*-1\r\n",
    "*0\r\n",
    "$3\r\nabc\r\n",
    "*1\r\n*1\r\n*0\r\n",
    "*3\r\n+a\r\n+b\r\n+c\r\n",
};

TEST(a_reply_of_the_wrong_shape_is_a_protocol_error) {
    /* On such a board a rank is one command, not a transaction. */
    const pat_leaderboard_options options = {.name = "best", .ties = PAT_TIES_EARLIEST};
    pat_leaderboard *board = MUST_MAKE(pat_leaderboard_new, &options);
    RUN_OK(client, leaderboard_rank(board, S("ann"), NULL));
    for (size_t i = 0; i < COUNT_OF(wrong_shapes); i++) {
        answer_with(NULL, wrong_shapes[i]);
        pat_standing standing;
        RUN_FAILS(client, leaderboard_rank(board, S("ann"), &standing), PAT_EPROTOCOL);
        EXPECT_ZEROED(standing);
    }
    pat_leaderboard_free(board);
}

TEST(a_servers_words_become_one_printable_line) {
    answer_with("GET", text("-ERR \x1b[2J%%s%%n\tbell\a %0500d\r\n", 0));
    EXPECT_MENTIONS(RUN_FAILS(client, command(PAT_READS, "GET key", NULL), PAT_ESERVER), "%s%n");
}

TEST(a_reply_may_arrive_a_byte_at_a_time) {
    proxy_trickle(wire, true);
    pat_verdict verdict;
    RUN_OK(client, spend("ann", &verdict));
    EXPECT_INT(verdict.remaining, LIMIT - 1);
    expect_echo(client, "slow\r\n*but$whole");
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it. */
static const char *random_reply(rng *random, int depth) {
    static const char *const leaves[] = {
        ":0\r\n",        ":1\r\n",      ":-1\r\n",     ":9223372036854775807\r\n",
        "$-1\r\n",       "$0\r\n\r\n",  "$1\r\n7\r\n", ":-9223372036854775807\r\n",
        "$3\r\nnan\r\n", "$1\r\nx\r\n", "+OK\r\n",     "-ERR no\r\n",
    };
    if (depth == 0 || rng_chance(random, depth == 3 ? 10 : 75))
        return leaves[rng_next(random) % COUNT_OF(leaves)];
    int count = (int)rng_between(random, 0, 5);
    const char *reply = text("*%d\r\n", count);
    while (count-- > 0)
        reply = text("%s%s", reply, random_reply(random, depth - 1));
    return reply;
}

TEST(no_reply_crashes_a_pattern_or_leaves_half_a_result) {
    pat_sessions *store = MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "login"});
    pat_leaderboard *board =
        MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "best"});
    pat_session login;
    RUN_OK(client, session_create(store, S("ann"), NULL, 0, &login));
    rng random = rng_new(3);

    for (int i = 0; i < 1000; i++) {
        pat_verdict verdicts[2];
        pat_session session;
        pat_standing standing;
        pat_page page;
        pat_op ops[] = {spend("ann", &verdicts[0]), spend("bob", &verdicts[1]),
                        session_touch(store, login.id, &session),
                        leaderboard_submit(board, S("ann"), 1, PAT_SCORE_ADD, &standing),
                        leaderboard_top(board, 0, 10, &page)};
        pat_error errs[COUNT_OF(ops)];
        proxy_inject(wire, (proxy_fault){REPLACE_REPLY, .skip = i % 5,
                                         .bytes = pat_cstr(random_reply(&random, 3))});
        if (pat_run_all(client, ops, COUNT_OF(ops), errs) != PAT_OK) {
            EXPECT(!errs[0].status || !verdicts[0].allowed);
            EXPECT(!errs[1].status || !verdicts[1].allowed);
            EXPECT(!errs[2].status || (!session.found && !session.id.ptr));
            EXPECT(!errs[3].status || !standing.found);
            EXPECT(!errs[4].status || !page.entries);
        }
        pat_session_clear(&session);
        pat_page_clear(&page);
    }
    EXPECT(client_stats().operations[PAT_EPROTOCOL] > 0);
    pat_session_clear(&login);
    pat_sessions_free(store);
    pat_leaderboard_free(board);
}
