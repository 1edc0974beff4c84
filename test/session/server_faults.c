/* A server that evicts keys, or whose clock steps. */
#include "helpers.h"

#include "support/stepped_server.h"

static stepped_server redis;

static void setup(void) {
    redis = stepped_server_start(NULL);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = redis.server->url, .timeout_ms = PATIENCE_MS});
    suite_setup();
}

static void teardown(void) {
    suite_teardown();
    pat_client_free(db);
    server_free(redis.server);
}

FIXTURE(setup, teardown)

static void set_clock(int64_t offset_ms) {
    stepped_server_set_offset(&redis, offset_ms);
}

static int64_t count_indexes(void) {
    return server_integer(redis.server, "EVAL %s 0", "return #redis.call('KEYS', '*sessions-of*')");
}

TEST(logging_out_everywhere_holds_under_volatile_lru) {
    enum { USERS = 500 };
    static pat_str ids[USERS];
    pat_health report;
    for (int i = 0; i < USERS; i++)
        ids[i] = log_in(pat_cstr(text("user%d", i)));
    set_clock(MINUTE_MS); /* The indexes are now the least recently used keys. */
    server_do(redis.server, "CONFIG SET maxmemory-policy volatile-lru maxmemory %lld",
              (long long)server_info(redis.server, "used_memory") + 2000000);
    for (int round = 0; count_indexes() > USERS / 2; round++) {
        for (int i = 0; round % 10 == 0 && i < USERS; i++)
            touch(ids[i]);
        server_do(redis.server, "EVAL %s 0 %d",
                  "for i = 1, 100 do redis.call('SETEX', ARGV[1] .. ':' .. i, 999, "
                  "string.rep('x', 400)) end",
                  round);
    }
    RUN_OK(db, pat_health_check(PAT_USE_SESSIONS, &report));
    EXPECT(!report.healthy);
    pat_health_clear(&report);

    int missed = 0;
    for (int i = 0; i < USERS; i++) {
        destroy_user(pat_cstr(text("user%d", i)), S(""));
        missed += peek(ids[i]);
    }
    EXPECT(missed > 0);
    use((pat_sessions_options){.strict_logout = true});
    for (int i = 0; i < USERS; i++)
        EXPECT(!touch(ids[i]));
}

TEST(a_touch_corrects_an_expiry_that_a_fast_clock_gave, .rows = 2) {
    use((pat_sessions_options){.idle_ms = row ? PAT_OFF : 30 * MINUTE_MS, .absolute_ms = HOUR_MS});
    set_clock(DAY_MS);
    const pat_str id = log_in(S("ann"));
    set_clock(0);
    EXPECT(touch(id));
    EXPECT_BETWEEN(seen.ttl_ms, 28 * MINUTE_MS, row ? HOUR_MS : 30 * MINUTE_MS);
    const int64_t writes = server_calls(redis.server, "hset");
    EXPECT(touch(id) && server_calls(redis.server, "hset") == writes);
    set_clock(HOUR_MS + MINUTE_MS);
    EXPECT(!touch(id));
}

TEST(a_session_from_a_fast_clock_rotates_and_ends_on_time) {
    use((pat_sessions_options){.absolute_ms = 2 * HOUR_MS, .rotate_ms = 45 * MINUTE_MS});
    set_clock(DAY_MS);
    pat_str id = log_in(S("ann"));
    int64_t passed_ms = 0, rotations = 0;
    for (set_clock(0); passed_ms < DAY_MS && touch(id); set_clock(passed_ms += 11 * MINUTE_MS)) {
        rotations += seen.id_changed;
        id = lasting(seen.id);
    }
    EXPECT_INT(passed_ms, 121 * MINUTE_MS);
    EXPECT_INT(rotations, 2);
}

TEST(a_step_forwards_counts_as_idle_time) {
    const pat_str active = log_in(S("ann")), idle = log_in(S("ann"));
    set_clock(20 * MINUTE_MS);
    EXPECT(touch(active));
    set_clock(40 * MINUTE_MS);
    EXPECT(touch(active) && !touch(idle));
    set_clock(0);
    EXPECT(touch(active) && !touch(idle));
    EXPECT_BETWEEN(seen.ttl_ms, 0, 30 * MINUTE_MS);
    EXPECT_BETWEEN(seen.renewed_ms - seen.created_ms, 0, MINUTE_MS);
    EXPECT_INT(destroy_user(S("ann"), S("")), 1);
}

TEST(sessions_from_a_fast_clock_do_not_push_out_later_ones) {
    use((pat_sessions_options){.max_per_user = 2});
    set_clock(HOUR_MS);
    log_in(S("ann"));
    log_in(S("ann"));
    set_clock(0);
    const pat_str first = log_in(S("ann")), second = log_in(S("ann"));
    EXPECT(touch(first) && touch(second) && list(S("ann")) == 2);
}

TEST(an_id_from_a_fast_clock_is_still_rotated_and_its_grace_still_ends) {
    use((pat_sessions_options){.idle_ms = DAY_MS, .rotate_ms = 10 * MINUTE_MS});
    const pat_str first = log_in(S("ann"));
    set_clock(HOUR_MS);
    const pat_str second = rotate(first);
    set_clock(0);
    EXPECT(touch(first));
    set_clock(MINUTE_MS);
    EXPECT(!touch(first) && touch(second) && seen.id_changed);
}
