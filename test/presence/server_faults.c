/* A server whose clock steps, and rooms that are lost or very large. */
#include "support/stepped_server.h"
#include "support/test.h"

#define LOBBY S("lobby")
#define KEY "chat:online{:lobby}"

static stepped_server redis;
static pat_presence *presence;

static void use(int64_t timeout_ms) {
    pat_presence_free(presence);
    presence = MUST_MAKE(pat_presence_new,
                         &(pat_presence_options){.name = "chat", .timeout_ms = timeout_ms});
}

static void setup(void) {
    redis = stepped_server_start(NULL);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = redis.server->url, .timeout_ms = PATIENCE_MS});
    use(MINUTE_MS);
}

static void teardown(void) {
    pat_presence_free(presence);
    presence = NULL;
    pat_client_free(db);
    server_free(redis.server);
}

FIXTURE(setup, teardown)

static bool beat(const char *member) {
    bool arrived;
    RUN_OK(db, presence_heartbeat(presence, LOBBY, pat_cstr(member), &arrived));
    return arrived;
}

static int64_t online(void) {
    int64_t count;
    RUN_OK(db, presence_count(presence, LOBBY, &count));
    return count;
}

/* Every way to ask must give these members, each a letter from a to c. */
static void expect_online(const char *wanted) {
    pat_attendees page;
    EXPECT_INT(online(), strlen(wanted));
    RUN_OK(db, presence_list(presence, LOBBY, 0, 10, &page));
    EXPECT(page.count == strlen(wanted) && page.total == (int64_t)page.count);
    pat_attendees_clear(&page);
    for (const char *member = "abcabc"; *member; member++) { /* The first goes by the script. */
        bool answer;
        RUN_OK(db, presence_is_online(presence, LOBBY, (pat_str){member, 1}, &answer));
        EXPECT_INT(answer, strchr(wanted, *member) != NULL);
    }
}

static int64_t room_ttl_ms(void) {
    return server_integer(redis.server, "PTTL " KEY);
}

TEST(a_clock_that_was_fast_keeps_nobody_online) {
    bool was_online;
    stepped_server_set_offset(&redis, HOUR_MS);
    EXPECT(beat("a") && beat("b") && beat("c"));
    expect_online("abc");
    stepped_server_set_offset(&redis, 0);
    expect_online("");
    RUN_OK(db, presence_leave(presence, LOBBY, S("c"), &was_online));
    EXPECT(!was_online && beat("a"));
    expect_online("a");
    EXPECT_BETWEEN(room_ttl_ms(), MINUTE_MS - PATIENCE_MS, MINUTE_MS + SECOND_MS);
    EXPECT_INT(server_integer(redis.server, "ZCARD " KEY), 1);
}

TEST(a_crowd_is_mended_by_its_own_heartbeats) {
    enum { CROWD = 1000, BACK = 100 };
    static pat_op ops[CROWD];
    for (int round = 0; round < 2; round++) {
        const size_t count = round ? BACK : CROWD;
        stepped_server_set_offset(&redis, round ? 0 : HOUR_MS);
        for (size_t i = 0; i < count; i++)
            ops[i] = presence_heartbeat(presence, LOBBY, pat_cstr(text("%zu", i)), NULL);
        RUN_ALL_OK(db, ops, count);
        EXPECT_INT(online(), count);
    }
    EXPECT_INT(server_integer(redis.server, "ZCARD " KEY), BACK);
    EXPECT(room_ttl_ms() <= MINUTE_MS + SECOND_MS);
}

TEST(a_clock_that_stays_wrong_does_no_harm, .rows = 2) {
    stepped_server_set_offset(&redis, row ? DAY_MS : -DAY_MS);
    use(HOUR_MS);
    beat("a");
    use(1);
    beat("a");
    beat("b");
    WAIT_UNTIL(online() == 1);
    expect_online("a");
    EXPECT(room_ttl_ms() > HOUR_MS - PATIENCE_MS);
}

TEST(a_clock_that_was_slow_costs_only_the_heartbeats_of_that_time) {
    beat("a");
    stepped_server_set_offset(&redis, -HOUR_MS);
    EXPECT(!beat("a") && beat("b"));
    expect_online("ab");
    stepped_server_set_offset(&redis, 0);
    expect_online("a");
    EXPECT(beat("b"));
    expect_online("ab");
}

TEST(a_right_clock_stores_whole_milliseconds) {
    beat("a");
    EXPECT(!strchr(server_text(redis.server, "ZSCORE " KEY " a"), '.'));
}

TEST(a_longer_timeout_extends_the_member_and_the_room) {
    beat("a");
    use(HOUR_MS);
    EXPECT(!beat("a"));
    stepped_server_set_offset(&redis, HOUR_MS - MINUTE_MS);
    expect_online("a");
    stepped_server_set_offset(&redis, HOUR_MS);
    expect_online("");
}

TEST(a_lost_room_fills_again_with_arrivals) {
    beat("a");
    beat("b");
    server_do(redis.server, "DEL " KEY);
    expect_online("");
    EXPECT(beat("a"));
    EXPECT(room_ttl_ms() > 0);
}

/* The manual asks for this setting. Nothing that the library runs may free the room in one go. */
TEST(a_huge_room_is_freed_in_the_background) {
    enum { CROWD = 1000000, STEP = 100000 };
    server_do(redis.server, "CONFIG SET lazyfree-lazy-expire yes");
    beat("a");
    for (int first = 0; first < CROWD; first += STEP)
        server_do(redis.server, "EVAL %s 1 " KEY " %d %d",
                  "for i = ARGV[1], ARGV[2] do redis.call('ZADD', KEYS[1], '1', i) end", first,
                  first + STEP - 1);
    beat("a");
    expect_online("a");
    EXPECT(server_integer(redis.server, "ZCARD " KEY) > CROWD - 100);
    stepped_server_set_offset(&redis, HOUR_MS);
    EXPECT(beat("b"));
    expect_online("b");
    WAIT_UNTIL(server_info(redis.server, "lazyfreed_objects") == 1);
}
