#include "support/replication.h"
#include "support/watched.h"

enum { BRIEF_MS = 100, MANY = 500 };

static const pat_durability replicated = {.replicas = 1, .wait_ms = PATIENCE_MS},
                            hasty = {.replicas = 1, .wait_ms = BRIEF_MS},
                            on_disk = {.fsync = true, .wait_ms = PATIENCE_MS};

static server *primary, *replica;

static void setup(void) {
    const server_options logging = {.config = "appendonly yes\nappendfsync always"};
    primary = server_start(&logging);
    replica = replica_start(primary, &logging);
    watched_open((pat_client_options){.url = primary->url});
}

static void teardown(void) {
    watched_close();
    server_free(replica);
    server_free(primary);
}

FIXTURE(setup, teardown)

static bool has_waitaof(void) {
    redisReply *reply = server_command(primary, "COMMAND INFO WAITAOF");
    const bool known = reply->element[0]->type != REDIS_REPLY_NIL;
    reply_discard(reply);
    return known;
}

TEST(a_confirmed_write_is_on_the_replica) {
    for (int i = 1; i <= 20; i++) {
        RUN_OK(watched, pat_durable(tally(), &replicated));
        EXPECT_INT(tally_on(replica), i);
    }
    EXPECT_INT(watched_count(PAT_EVENT_LOST), 0);
}

TEST(falling_short_is_in_doubt_and_not_repeated) {
    server_pause(replica);
    EXPECT_MENTIONS(RUN_FAILS(watched, pat_durable(tally(), &hasty), PAT_EINDOUBT), "0 of 1");
    EXPECT_INT(tally_on(primary), 1);
    server_resume(replica);
    RUN_OK(watched, pat_durable(tally(), &replicated));
    EXPECT_INT(tally_on(replica), 2);
}

TEST(fsync_survives_a_crash_or_is_refused_before_writing) {
    if (!has_waitaof()) {
        EXPECT_MENTIONS(RUN_FAILS(watched, pat_durable(tally(), &on_disk), PAT_ESERVER), "7.2");
        EXPECT_INT(tally_on(primary), 0);
        return;
    }
    RUN_OK(watched, pat_durable(tally(), &on_disk));
    server_kill(primary);
    server_restart(primary);
    EXPECT_INT(tally_on(primary), 1);
}

TEST(fsync_covers_replicas_too) {
    SKIP_UNLESS(has_waitaof());
    pat_durability both = {.replicas = 1, .fsync = true, .wait_ms = PATIENCE_MS};
    RUN_OK(watched, pat_durable(tally(), &both));
    server_pause(replica);
    both.wait_ms = BRIEF_MS;
    RUN_FAILS(watched, pat_durable(tally(), &both), PAT_EINDOUBT);
}

TEST(fsync_without_a_log_writes_nothing) {
    server_do(primary, "CONFIG SET appendonly no");
    EXPECT_MENTIONS(RUN_FAILS(watched, pat_durable(tally(), &on_disk), PAT_ESERVER), "appendonly");
    EXPECT_INT(tally_on(primary), 0);
}

TEST(a_user_who_may_not_wait_writes_nothing) {
    server_do(primary, "ACL SETUSER app on >secret allkeys +@all -wait");
    watched_open(
        (pat_client_options){.url = primary->url, .username = "app", .password = "secret"});
    RUN_FAILS(watched, pat_durable(tally(), &replicated), PAT_EAUTH);
    EXPECT_INT(tally_on(primary), 0);
}

static void write_durably(size_t index, void *status) {
    (void)index;
    RUN_FAILS(watched, pat_durable(tally(), &replicated), *(const pat_status *)status);
}

static thread_group *start_waiting(pat_status *outcome) {
    server_pause(replica);
    thread_group *writer = threads_start(1, write_durably, outcome);
    WAIT_UNTIL(tally_on(primary) == 1 && server_info(primary, "blocked_clients") == 1);
    return writer;
}

TEST(waiting_holds_up_nobody_else, .threaded = true) {
    pat_status outcome = PAT_OK;
    thread_group *writer = start_waiting(&outcome);
    RUN_OK(watched, tally());
    RUN_FAILS(watched, pat_durable(tally(), &hasty), PAT_EINDOUBT);
    EXPECT_INT(watched_stats().backlog, 1);
    server_resume(replica);
    threads_join(writer);
}

TEST(a_crash_while_waiting_is_in_doubt, .threaded = true) {
    pat_status outcome = PAT_EINDOUBT;
    thread_group *writer = start_waiting(&outcome);
    server_kill(primary);
    threads_join(writer);
}

TEST(many_keep_their_order_and_share_their_waiting) {
    const pat_str argv[] = {S("INCR"), S("tally")};
    pat_op ops[MANY];
    redisReply *replies[MANY];
    for (size_t i = 0; i < MANY; i++)
        ops[i] = pat_durable(pat_command(PAT_WRITES, argv, 2, &replies[i]), &replicated);
    RUN_ALL_OK(watched, ops, MANY);
    for (size_t i = 0; i < MANY; i++)
        EXPECT_INT(reply_to_integer(replies[i]), i + 1);
    EXPECT_INT(tally_on(replica), MANY);
    EXPECT_BETWEEN(server_calls(primary, "wait"), 1, MANY / 4);
}

TEST(a_durable_write_does_not_overtake_an_earlier_one) {
    const pat_str reset[] = {S("SET"), S("tally"), S("10")};
    for (int i = 0; i < 50; i++) {
        pat_op ops[] = {pat_command(PAT_WRITES, reset, 3, NULL), pat_durable(tally(), &replicated)};
        RUN_ALL_OK(watched, ops, COUNT_OF(ops));
        EXPECT_INT(tally_on(replica), 11);
    }
}

static const char *const lifetimes[] = {"SET k v", "SET k v PXAT 99999999999999", "DEL k"};

/* It finds the work done, by a write that the replica may still lack. */
TEST(a_repeat_that_changes_nothing_still_waits, .rows = COUNT_OF(lifetimes)) {
    const pat_str repeat[] = {S("SET"), S("k"), S("v"), row < 2 ? S("NX") : S("XX")};
    server_do(primary, "SET k earlier");
    RUN_OK(watched, pat_durable(tally(), &replicated));
    server_pause(replica);
    server_do(primary, lifetimes[row]);
    const int64_t expiry = server_integer(primary, "PEXPIRETIME k");
    RUN_FAILS(watched, pat_durable(pat_command(PAT_REPEATABLE, repeat, 4, NULL), &hasty),
              PAT_EINDOUBT);
    EXPECT_INT(server_integer(primary, "PEXPIRETIME k"), expiry);
}

TEST(sessions_are_confirmed_and_reads_do_not_wait) {
    pat_sessions *store = MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "login"});
    pat_session login, seen;
    RUN_OK(watched, pat_durable(session_create(store, S("ada"), NULL, 0, &login), &replicated));
    EXPECT_BETWEEN(server_integer(replica, "DBSIZE"), 1, 2);
    server_pause(replica);
    RUN_OK(watched, pat_durable(session_touch(store, login.id, &seen), &hasty));
    EXPECT(seen.found);
    pat_session_clear(&seen);

    /* Every step is taken, although the first already falls short. */
    RUN_FAILS(watched, pat_durable(session_destroy(store, login.id, NULL), &hasty), PAT_EINDOUBT);
    EXPECT_INT(server_integer(primary, "DBSIZE"), 0);
    RUN_FAILS(watched, pat_durable(session_create(store, S("bob"), NULL, 0, &seen), &hasty),
              PAT_EINDOUBT);
    EXPECT_ZEROED(seen);
    pat_session_clear(&login);
    pat_sessions_free(store);
}

TEST(the_wait_comes_on_top_of_the_timeout) {
    const pat_durability slow = {.replicas = 2, .wait_ms = 700};
    const pat_op op = pat_durable(pat_with_timeout(tally(), 500), &slow);
    EXPECT_MENTIONS(RUN_FAILS(watched, op, PAT_EINDOUBT), "1 of 2");
}

TEST(one_operations_timeout_is_its_own, .rows = 2) {
    server_pause(primary);
    pat_op op = pat_with_timeout(tally(), BRIEF_MS);
    const int64_t began_ms = now_ms();
    RUN_FAILS(watched, row ? pat_durable(op, &hasty) : op, PAT_EUNAVAILABLE);
    EXPECT_BETWEEN(now_ms() - began_ms, BRIEF_MS - 1, PATIENCE_MS / 2);
    server_resume(primary);
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(primary), 1);
}

TEST(a_senseless_promise_writes_nothing) {
    const pat_durability bad[] = {
        {0}, {.replicas = -1}, {.replicas = 1, .wait_ms = -2}, {.replicas = 1, .reserved = {1}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        RUN_FAILS(watched, pat_durable(tally(), &bad[i]), PAT_EINVAL);
    RUN_FAILS(watched, pat_durable(tally(), NULL), PAT_EINVAL);
    RUN_FAILS(watched, pat_with_timeout(tally(), -2), PAT_EINVAL);
    EXPECT_INT(tally_on(primary), 0);
}
