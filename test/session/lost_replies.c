/* The connection breaks after a script has run. */
#include "helpers.h"

static server *redis;
static proxy *wire;

static void setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = proxy_url(wire), .timeout_ms = PATIENCE_MS});
    suite_setup();
}

static void teardown(void) {
    EXPECT_INT(proxy_count(wire).faults, 1);
    suite_teardown();
    pat_client_free(db);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

static void lose_reply(int nth) {
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA", .skip = nth});
}

TEST(a_login_makes_one_session, .rows = 4) {
    use((pat_sessions_options){.max_per_user = 1});
    const pat_str old = log_in(S("ann"));
    lose_reply(row); /* The refusal, the pruning, the creation or the eviction. */
    EXPECT(touch(log_in(S("ann"))) && !touch(old));
    EXPECT_INT(server_integer(redis, "DBSIZE"), 2);
}

TEST(a_rotation_finds_its_successor_even_without_a_grace) {
    use((pat_sessions_options){.grace_ms = PAT_OFF});
    const pat_str old = log_in(S("ann"));
    lose_reply(0);
    EXPECT(touch(rotate(old)) && !touch(old));
}

TEST(an_addition_is_in_doubt_and_not_repeated) {
    const pat_str id = log_in(S(""));
    lose_reply(0);
    EXPECT_HIDES(RUN_FAILS(db, session_add(store, id, S("n"), 1, NULL), PAT_EINDOUBT), id.ptr);
    EXPECT_STR(field_of(id, "n"), S("1"));
}

TEST(logging_out_everywhere_goes_on) {
    log_in(S("ann"));
    lose_reply(0);
    destroy_user(S("ann"), S(""));
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);
}
