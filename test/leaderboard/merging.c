/* Calls that wait together are merged, and some become native commands. None of that may show. */
#include "helpers.h"

#include <float.h>
#include <math.h>
#include <patterns/hiredis.h>

#define USER "limited"

enum { MEMBERS = 7, ROUNDS = 12, MAX_CALLS = 40, FRIEND_COUNT = 5 };

static fake_clock time_now;
static rng random_source;

static void teardown(void) {
    db_do("ACL DELUSER " USER);
    free_boards();
}

DEPLOYMENT_FIXTURE(NULL, teardown)

static int pick(int low, int high) {
    return (int)rng_between(&random_source, low, high);
}

/* A client whose user may run everything, except as the space-separated ACL rules say. */
static pat_client *client_with(const char *rules) {
    db_do(text("ACL SETUSER " USER " reset on >secret ~* +@all %s", rules), NULL);
    pat_client_options options = db_options();
    options.username = USER;
    options.password = "secret";
    return MUST_MAKE(pat_client_new, &options);
}

typedef enum { SUBMIT, SUBMIT_WITH_RESULT, RANK, TOP, FRIENDS, REMOVE } call_type;

typedef struct {
    call_type type;
    pat_str member;
    double score;
    pat_score_mode mode;
    int64_t offset;
    size_t count;
    pat_str friends[FRIEND_COUNT];
} call;

typedef struct {
    pat_standing standing;
    pat_page page;
    bool found;
} result;

/* The large ones make sums that round or overflow. */
static double random_score(bool large) {
    static const double large_scores[] = {0x1p53 - 2, -0x1p53, 0x1p52, 0x1p40, DBL_MAX, 1e300};
    if (large && pick(0, 4) == 0)
        return large_scores[pick(0, COUNT_OF(large_scores) - 1)];
    return pick(-3, 3) / (pick(0, 3) ? 1.0 : 10.0);
}

/* Runs of like calls are likely, because only those merge. */
static call random_call(const call *previous, bool large) {
    static const char *const members[MEMBERS] = {"", "0", "9", "ann", "bob", "GT", "\xff"};
    const bool alike = previous && pick(0, 3) > 0;
    call next = {.type = alike ? previous->type : (call_type)(pick(0, 7) % (REMOVE + 1)),
                 .mode = alike ? previous->mode : (pat_score_mode)pick(0, 2)};
    if (next.type >= RANK && alike)
        next.type = pick(0, 1) ? RANK : TOP;
    next.member = pat_cstr(members[pick(0, MEMBERS - 1)]);
    for (size_t i = 0; i < FRIEND_COUNT; i++)
        next.friends[i] = pat_cstr(members[pick(0, MEMBERS - 1)]);
    next.score = random_score(large);
    next.offset = pick(0, 1) ? 0 : pick(0, MEMBERS);
    next.count = pick(0, 7) ? (size_t)pick(0, 3) : 100;
    return next;
}

static pat_op build(const pat_leaderboard *board, call c, result *out) {
    switch (c.type) {
    case SUBMIT:
        return leaderboard_submit(board, c.member, c.score, c.mode, NULL);
    case SUBMIT_WITH_RESULT:
        return leaderboard_submit(board, c.member, c.score, c.mode, &out->standing);
    case RANK:
        return leaderboard_rank(board, c.member, &out->standing);
    case TOP:
        return leaderboard_top(board, c.offset, c.count, &out->page);
    case FRIENDS:
        return leaderboard_friends(board, c.friends, FRIEND_COUNT, &out->page);
    default:
        return leaderboard_remove(board, c.member, &out->found);
    }
}

/* A hiredis context sends each call as it was built, and a submit with a result always takes the
 * general script. */
static pat_status run_reference(redisContext *context, const pat_leaderboard *board, call c,
                                result *out) {
    result unwanted;
    if (c.type == SUBMIT) {
        c.type = SUBMIT_WITH_RESULT;
        out = &unwanted;
    }
    return pat_context_run(context, build(board, c, out), NULL);
}

static void expect_equal_and_clear(result *actual, result *wanted) {
    EXPECT_INT(actual->found, wanted->found);
    EXPECT_INT(actual->standing.found, wanted->standing.found);
    EXPECT_INT(actual->standing.rank, wanted->standing.rank);
    EXPECT_INT(actual->standing.total, wanted->standing.total);
    EXPECT_DOUBLE(actual->standing.score, wanted->standing.score);
    EXPECT_DOUBLE(actual->standing.percentile, wanted->standing.percentile);
    EXPECT_INT(actual->page.total, wanted->page.total);
    EXPECT_INT(actual->page.count, wanted->page.count);
    for (size_t i = 0; i < actual->page.count; i++) {
        EXPECT_STR(actual->page.entries[i].member, wanted->page.entries[i].member);
        EXPECT_INT(actual->page.entries[i].rank, wanted->page.entries[i].rank);
        EXPECT_INT(actual->page.entries[i].rank_among, wanted->page.entries[i].rank_among);
        EXPECT_DOUBLE(actual->page.entries[i].score, wanted->page.entries[i].score);
    }
    pat_page_clear(&actual->page);
    pat_page_clear(&wanted->page);
}

static const pat_leaderboard_options kinds[] = {
    {.lowest_wins = false},
    {.lowest_wins = true},
    {.period = PAT_DAILY},
    {.period = PAT_DAILY, .lowest_wins = true, .ranking = PAT_RANK_COMPETITION},
    {.max_members = 4},
    {.ranking = PAT_RANK_DENSE},
    {.ties = PAT_TIES_EARLIEST},
    {.ties = PAT_TIES_LATEST, .ranking = PAT_RANK_DENSE, .lowest_wins = true, .max_members = 4},
    {.half_life_ms = HOUR_MS, .ranking = PAT_RANK_COMPETITION}};

static const char *const users[] = {"", "-multi", "-exec"};

TEST(a_pipeline_gives_what_its_calls_give_one_by_one, .rows = COUNT_OF(kinds) * COUNT_OF(users)) {
    pat_leaderboard_options options = kinds[(size_t)row / COUNT_OF(users)];
    options.clock = fake_clock_start(&time_now, NEW_YEAR_MS);
    options.name = "merged";
    const pat_leaderboard *const merged = make_board(options);
    options.name = "single";
    const pat_leaderboard *const single = make_board(options);
    fill(merged, "ann=1");
    fill(single, "ann=1");
    redisContext *const context = server_connect(db_owner(db_keys("single").keys[0]));
    pat_client *const client = client_with(users[(size_t)row % COUNT_OF(users)]);
    random_source = rng_new((uint64_t)row);

    for (int round = 0; round < ROUNDS; round++) {
        const size_t count = (size_t)pick(2, MAX_CALLS);
        call calls[MAX_CALLS];
        pat_op ops[MAX_CALLS];
        pat_error errs[MAX_CALLS];
        result results[MAX_CALLS] = {0};
        for (size_t i = 0; i < count - 1; i++)
            calls[i] = random_call(i > 0 ? &calls[i - 1] : NULL, round >= ROUNDS / 2);
        calls[count - 1] = (call){.type = TOP, .count = MEMBERS};
        for (size_t i = 0; i < count; i++)
            ops[i] = build(merged, calls[i], &results[i]);
        const pat_status status = pat_run_all(client, ops, count, errs);
        EXPECT(status == PAT_OK || status == PAT_EPARTIAL);
        for (size_t i = 0; i < count; i++) {
            result wanted = {0};
            EXPECT_OUTCOME(errs[i], run_reference(context, single, calls[i], &wanted));
            expect_equal_and_clear(&results[i], &wanted);
        }
    }
    pat_stats stats;
    pat_client_stats(client, &stats);
    EXPECT(stats.fused > 0);
    pat_client_free(client);
    redisFree(context);
}

TEST(handles_that_name_one_key_keep_their_order) {
    const pat_leaderboard *named = BOARD(.name = "g"), *adopted = BOARD(.key = "g:board");
    for (int score = 1; score <= 3; score++) {
        pat_standing before, after;
        pat_op ops[] = {leaderboard_rank(named, S("ann"), &before),
                        leaderboard_submit(adopted, S("ann"), score, PAT_SCORE_SET, NULL),
                        leaderboard_rank(named, S("ann"), &after)};
        RUN_ALL_OK(db, ops, COUNT_OF(ops));
        EXPECT_DOUBLE(before.score, score - 1);
        EXPECT_DOUBLE(after.score, score);
    }
}

TEST(the_reads_of_a_board_share_one_transaction) {
    const pat_leaderboard *board = BOARD(.name = "best");
    pat_standing standings[3];
    pat_page other = {0};
    fill(board, "ann=1 bob=2");
    for (int round = 0; round < 2; round++) { /* The first transaction is only a trial. */
        pat_page_clear(&page);
        pat_page_clear(&other);
        db_do("CONFIG RESETSTAT");
        pat_op ops[] = {
            leaderboard_rank(board, S("ann"), &standings[0]), leaderboard_top(board, 0, 10, &page),
            leaderboard_rank(board, S("bob"), &standings[1]), leaderboard_top(board, 0, 10, &other),
            leaderboard_rank(board, S("ann"), &standings[2])};
        RUN_ALL_OK(db, ops, COUNT_OF(ops));
    }
    EXPECT(standings[0].rank == 2 && standings[1].rank == 1 && standings[2].rank == 2);
    EXPECT(page.count == 2 && other.count == 2);
    EXPECT_INT(db_calls("evalsha") + db_calls("eval"), 0);
    EXPECT_INT(db_calls("exec"), 1);
    EXPECT_INT(db_calls("zcard"), 1);
    EXPECT_INT(db_calls("zmscore"), 1);
    EXPECT_INT(db_calls("zrevrange"), 1);
    EXPECT_INT(db_calls("zrevrank"), 2);
    pat_page_clear(&other);
}

TEST(submits_without_a_result_share_one_command) {
    const pat_leaderboard *board = BOARD(.name = "best");
    fill(board, "ann=1 bob=2 ann=3");
    EXPECT_INT(db_calls("zadd"), 1);
    EXPECT_INT(db_calls("evalsha") + db_calls("eval"), 0);
    EXPECT_BOARD(board, "1:ann=3 2:bob=2");
}

TEST(merged_submits_give_a_period_its_expiry, .rows = 3) {
    const pat_leaderboard *board = BOARD(.period = PAT_DAILY, .keep_ms = DAY_MS);
    pat_op ops[4];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = leaderboard_submit(board, S("ann"), 1, (pat_score_mode)row, NULL);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), DAY_MS - MINUTE_MS, 2 * DAY_MS);
}

TEST(small_additions_do_not_round_a_large_score, .rows = 2) {
    const pat_leaderboard *board = BOARD(.name = "best");
    const double sign = row ? -1 : 1;
    pat_op ops[4];
    pat_error errs[4];
    submit(board, "ann", sign * (0x1p53 - 2), PAT_SCORE_SET);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = leaderboard_submit(board, S("ann"), sign, PAT_SCORE_ADD, NULL);
    EXPECT_STATUS(pat_run_all(db, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        EXPECT_OUTCOME(errs[i], i < 2 ? PAT_OK : PAT_ERANGE);
    EXPECT_DOUBLE(rank(board, "ann").score, sign * 0x1p53);
}

TEST(an_adopted_board_keeps_its_infinite_scores) {
    const pat_leaderboard *board = BOARD(.key = "theirs");
    pat_op ops[4];
    pat_error errs[4];
    server_do(db_owner(S("theirs")), "ZADD theirs inf ann -inf bob");
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = leaderboard_submit(board, i < 2 ? S("ann") : S("bob"), (double)(i % 2),
                                    PAT_SCORE_ADD, NULL);
    EXPECT_STATUS(pat_run_all(db, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        EXPECT_OUTCOME(errs[i], i % 2 ? PAT_ERANGE : PAT_OK);
    EXPECT_DOUBLE(rank(board, "ann").score, INFINITY);
    EXPECT_DOUBLE(rank(board, "bob").score, -INFINITY);
    EXPECT_BOARD(board, "1:ann=inf 2:bob=-inf");
}

TEST(a_native_page_notices_a_lost_index, .rows = 2) {
    const pat_leaderboard *board =
        row ? BOARD(.ties = PAT_TIES_EARLIEST) : BOARD(.ranking = PAT_RANK_DENSE);
    fill(board, "ann=1");
    EXPECT_BOARD(board, "1:ann=1");
    const pat_str index = db_keys("").keys[1];
    server_do(db_owner(index), "DEL %b", index.ptr, index.len);
    db_do("CONFIG RESETSTAT");
    EXPECT_MENTIONS(RUN_FAILS(db, leaderboard_top(board, 0, 10, NULL), PAT_EDATA), "index");
    EXPECT_INT(db_calls("exec"), 1);
}

TEST(commands_that_only_save_time_may_be_forbidden) {
    const pat_leaderboard *board = BOARD(.data_name = "names");
    const pat_str members[] = {S("a"), S("b"), S("c"), S("d")};
    pat_client *const client = client_with("-zcount -zmscore -multi");
    pat_op ops[COUNT_OF(members)];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = leaderboard_submit(board, members[i], (double)i, PAT_SCORE_ADD, NULL);
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    RUN_OK(db, leaderboard_set_data(board, S("b"), S("Bea")));
    /* Where the data takes a second round trip, it has always needed HMGET. */
    if (strcmp(fixture_topology(), "single") == 0)
        db_do("ACL SETUSER " USER " -hmget");
    RUN_OK(client, leaderboard_friends(board, members, COUNT_OF(members), &page));
    EXPECT_STR(describe_page(), S("1:d=3 2:c=2 3:b=1 4:a=0"));
    EXPECT_STR(page.entries[2].data, S("Bea"));
    pat_client_free(client);
}

/* The least that each call has ever needed on a default board. */
static const struct {
    call_type type;
    const char *commands;
} least_privileges[] = {{SUBMIT, "+zscore +zadd"},
                        {SUBMIT_WITH_RESULT, "+zscore +zadd +zcard +zrevrank"},
                        {RANK, "+zmscore +zcard +zrevrank"},
                        {TOP, "+zrevrange +zcard"},
                        {FRIENDS, "+zscore +zcard +zrevrank"},
                        {REMOVE, "+zscore +zrem"}};

TEST(a_user_needs_only_the_commands_of_the_script, .rows = COUNT_OF(least_privileges)) {
    const pat_leaderboard *board = BOARD(.name = "best");
    pat_client *const client =
        client_with(text("-@read -@write -@transaction %s", least_privileges[row].commands));
    call wanted = {.type = least_privileges[row].type, .member = S("ann"), .score = 1, .count = 3};
    for (size_t i = 0; i < FRIEND_COUNT; i++)
        wanted.friends[i] = S("ann");
    fill(board, "ann=1");
    for (int round = 0; round < 2 * (PAT_SCORE_BEST + 1); round++) {
        const size_t count = round % 2 ? 4 : 1;
        pat_op ops[4];
        result results[4] = {0};
        wanted.mode = (pat_score_mode)(round / 2);
        for (size_t i = 0; i < count; i++)
            ops[i] = build(board, wanted, &results[i]);
        RUN_ALL_OK(client, ops, count);
        for (size_t i = 0; i < count; i++)
            pat_page_clear(&results[i].page);
    }
    pat_client_free(client);
}

TEST(a_forbidden_page_does_not_fail_the_ranks_beside_it) {
    const pat_leaderboard *board = BOARD(.name = "best");
    pat_client *const client = client_with("-zrevrange");
    pat_standing standing;
    pat_error errs[2];
    fill(board, "ann=1");
    RUN_OK(client, leaderboard_rank(board, S("ann"), NULL));
    for (int i = 0; i < 2; i++) {
        pat_op ops[] = {leaderboard_top(board, 0, 10, NULL),
                        leaderboard_rank(board, S("ann"), &standing)};
        EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
        EXPECT_OUTCOME(errs[0], PAT_EAUTH);
        EXPECT_INT(standing.rank, 1);
    }
    pat_client_free(client);
}

/* A refused transaction would be sent again as a script, after the write that follows it. */
TEST(a_forbidden_read_does_not_let_a_write_overtake_the_others) {
    const pat_leaderboard *board = BOARD(.name = "best");
    pat_client *const client = client_with("-zrevrank");
    pat_error errs[3];
    fill(board, "ann=1");
    RUN_OK(client, leaderboard_top(board, 0, 10, NULL));
    pat_op ops[] = {leaderboard_top(board, 0, 10, &page), leaderboard_rank(board, S("ann"), NULL),
                    leaderboard_remove(board, S("ann"), NULL)};
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[1], PAT_EAUTH);
    EXPECT_STR(describe_page(), S("1:ann=1"));
    pat_client_free(client);
}

TEST(reads_go_on_when_transactions_begin_to_be_refused, .rows = 2) {
    const pat_leaderboard *board = BOARD(.name = "best");
    pat_client *const client = client_with("");
    pat_standing standing;
    fill(board, "ann=1");
    for (int round = 0; round < 4; round++) {
        if (round == 2 && row == 0)
            db_set_full(true);
        else if (round == 2)
            db_do("ACL SETUSER " USER " -@transaction");
        RUN_OK(client, leaderboard_rank(board, S("ann"), &standing));
        EXPECT_INT(standing.rank, 1);
        pat_page_clear(&page);
        RUN_OK(client, leaderboard_top(board, 0, 10, &page));
        EXPECT_STR(describe_page(), S("1:ann=1"));
    }
    pat_client_free(client);
}

/* Only the second submit must drop a member, and it alone is refused. */
TEST(a_forbidden_command_fails_only_the_submit_that_needs_it, .rows = 3) {
    const pat_leaderboard *board =
        BOARD(.max_members = 2, .ties = row == 1 ? PAT_TIES_LATEST : PAT_TIES_BY_MEMBER,
              .ranking = row == 2 ? PAT_RANK_DENSE : PAT_RANK_ORDINAL);
    pat_client *const client = client_with("-zremrangebyrank -zrange");
    pat_error errs[3];
    fill(board, "ann=1");
    pat_op ops[] = {leaderboard_submit(board, S("bob"), 2, PAT_SCORE_SET, NULL),
                    leaderboard_submit(board, S("cy"), 3, PAT_SCORE_SET, NULL),
                    leaderboard_submit(board, S("ann"), 4, PAT_SCORE_SET, NULL)};
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[1], PAT_EAUTH);
    EXPECT_BOARD(board, "1:ann=4 2:bob=2");
    pat_client_free(client);
}
