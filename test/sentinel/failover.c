/* Following the primary when it changes. */
#include "support/replication.h"
#include "support/watched.h"

static server *old, *heir, *sentinel;

static void setup(void) {
    old = server_start(NULL);
    heir = replica_start(old, NULL);
    sentinel = sentinel_start(old, NULL);
    watched_open(
        (pat_client_options){.url = text("redis+sentinel://%s/" SERVICE, sentinel->address)});
    RUN_OK(watched, tally());
    WAIT_UNTIL(tally_on(heir) == 1);
}

static void teardown(void) {
    watched_close();
    server_free(sentinel);
    server_free(heir);
    server_free(old);
}

FIXTURE(setup, teardown)

static void expect_one_failover(void) {
    EXPECT_INT(watched_count(PAT_EVENT_FAILOVER), 1);
    ck_assert_str_eq(watched_last(PAT_EVENT_FAILOVER).address, heir->address);
    ck_assert_str_eq(watched_last(PAT_EVENT_FAILOVER).detail, old->address);
    ck_assert_str_eq(watched_last(PAT_EVENT_CONNECTED).address, heir->address);
}

static void expect_writes_on_the_heir(void) {
    const int64_t on_old = tally_on(old), on_heir = tally_on(heir);
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(old), on_old);
    EXPECT_INT(tally_on(heir), on_heir + 1);
    expect_one_failover();
}

TEST(a_busy_client_leaves_an_old_primary_that_stays_up) {
    server_do(sentinel, "SENTINEL FAILOVER " SERVICE);
    WAIT_UNTIL((RUN_OK(watched, tally()), sentinel_names(sentinel, heir)));
    for (const int64_t named_ms = now_ms(); now_ms() - named_ms < SECOND_MS; sleep_ms(5))
        RUN_OK(watched, tally());
    expect_writes_on_the_heir();
}

TEST(an_idle_client_writes_nothing_to_the_old_primary) {
    sentinel_fail_over(sentinel, heir);
    sleep_ms(SECOND_MS);
    expect_writes_on_the_heir();
}

/* The client must not conclude from one outage of the sentinels that it need not ask again. */
TEST(sentinels_that_come_back_are_heeded) {
    server_pause(sentinel);
    sleep_ms(700);
    RUN_OK(watched, tally());
    server_resume(sentinel);
    WAIT_UNTIL(tally_on(heir) == 2);
    sentinel_fail_over(sentinel, heir);
    sleep_ms(SECOND_MS);
    expect_writes_on_the_heir();
}

TEST(a_write_waits_for_the_heir_of_a_killed_primary) {
    server_kill(old);
    server_do(sentinel,
              "SENTINEL SET " SERVICE " down-after-milliseconds 500 failover-timeout 2000");
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(heir), 2);
    ck_assert_str_eq(watched_last(PAT_EVENT_LOST).address, old->address);
    expect_one_failover();
}
