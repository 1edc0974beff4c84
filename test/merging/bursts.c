/* A burst of writes to one subject costs the server in line with its length. */
#include "support/test.h"

#define HOT S("hot")

enum { SHORT_BURST = 1000, LONG_BURST = 4 * SHORT_BURST };
enum { BARE_BOARD, INDEXED_BOARD, ADD, ADD_ONCE, TOTALS, UNIQUES, SETS, HEARTBEAT, KINDS };

static server *redis;
static pat_leaderboard *bare, *indexed;
static pat_counter *counter;
static pat_uniques *visitors;
static pat_membership *sets;
static pat_presence *rooms;

static void setup(void) {
    redis = server_start(NULL);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    bare = MUST_MAKE(pat_leaderboard_new,
                     &(pat_leaderboard_options){.name = "n", .period = PAT_DAILY});
    indexed = MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "n",
                                                                        .ties = PAT_TIES_LATEST,
                                                                        .ranking = PAT_RANK_DENSE,
                                                                        .max_members = 100});
    counter =
        MUST_MAKE(pat_counter_new,
                  &(pat_counter_options){.name = "n", .period = PAT_DAILY, .bounds.has_min = true});
    visitors = MUST_MAKE(pat_uniques_new, &(pat_uniques_options){.name = "n", .period = PAT_DAILY});
    sets =
        MUST_MAKE(pat_membership_new, &(pat_membership_options){.name = "n", .period = PAT_DAILY});
    rooms = MUST_MAKE(pat_presence_new, &(pat_presence_options){.name = "n"});
}

static void teardown(void) {
    pat_leaderboard_free(bare);
    pat_leaderboard_free(indexed);
    pat_counter_free(counter);
    pat_uniques_free(visitors);
    pat_membership_free(sets);
    pat_presence_free(rooms);
    pat_client_free(db);
    server_free(redis);
}

FIXTURE(setup, teardown)

static pat_op write_of(int kind, pat_str member) {
    switch (kind) {
    case BARE_BOARD:
    case INDEXED_BOARD:
        return leaderboard_submit(kind == BARE_BOARD ? bare : indexed, member, 1, PAT_SCORE_ADD,
                                  NULL);
    case ADD:
        return counter_add(counter, HOT, 1, NULL);
    case ADD_ONCE:
        return counter_add_once(counter, HOT, 1, member, NULL);
    case TOTALS:
        return counter_add_totals(counter, HOT, &(pat_total){member, 1}, 1, NULL);
    case UNIQUES:
        return uniques_add(visitors, HOT, &member, 1);
    case SETS:
        return membership_add(sets, HOT, &member, 1, NULL);
    default:
        return presence_heartbeat(rooms, HOT, member, NULL);
    }
}

typedef struct {
    int64_t commands, bytes; /* The commands include those in scripts. */
} cost;

static cost cost_of_burst(int kind, size_t length) {
    static pat_op ops[LONG_BURST];
    server_do(redis, "FLUSHDB");
    server_do(redis, "CONFIG RESETSTAT");
    for (size_t i = 0; i < length; i++)
        ops[i] = write_of(kind, pat_cstr(text("%04zu", i)));
    RUN_ALL_OK(db, ops, length);
    return (cost){server_info(redis, "total_commands_processed"),
                  server_info(redis, "total_net_input_bytes") +
                      server_info(redis, "total_net_output_bytes")};
}

TEST(four_times_the_writes_cost_at_most_five_times_as_much, .rows = KINDS) {
    const cost few = cost_of_burst(row, SHORT_BURST), many = cost_of_burst(row, LONG_BURST);
    EXPECT_BETWEEN(many.commands, few.commands, 5 * few.commands);
    EXPECT_BETWEEN(many.bytes, few.bytes, 5 * few.bytes);
}
