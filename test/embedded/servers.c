/* Ways to reach a server, and servers that fail, in each loop. */
#include "host.h"

enum { TIMEOUT_MS = 150 };

static server *redis;

static void setup(void) {
    redis = server_start(&(server_options){.config = "bind 127.0.0.1 -::1"});
}

static void teardown(void) {
    host_close();
    server_free(redis);
}

FIXTURE(setup, teardown)

static pat_op increment(const char *key) {
    return pat_command(PAT_WRITES, (pat_str[]){S("INCR"), pat_cstr(key)}, 2, NULL);
}

TEST(a_host_name_and_a_unix_socket_are_reached, .rows = LOOPS) {
    host_open(row, (pat_client_options){.url = text("redis://localhost:%d", redis->port)});
    host_run(increment("n"), PAT_OK);
    host_open(row, (pat_client_options){.url = text("unix://%s", redis->socket_path)});
    host_run(increment("n"), PAT_OK);
    EXPECT_INT(server_integer(redis, "GET n"), 2);
}

static const char *const topologies[] = {"tls", "cluster", "sentinel"};

TEST(each_topology_serves_and_then_leaves_the_loop_alone, .rows = COUNT_OF(topologies)) {
    deployment *const d = deployment_start(topologies[row]);
    for (int loop = 0; loop < LOOPS; loop++) {
        host_open(loop, d->options);
        for (int key = 0; key < 12; key++)
            host_run(increment(text("n%d", key)), PAT_OK);
        HOST_UNTIL(host_run_for(300) == 0);
    }
    EXPECT_INT(server_integer(deployment_owner(d, S("n7")), "GET n7"), LOOPS);
    host_close();
    deployment_free(d);
}

static void expect_timeout(pat_op op, pat_status status) {
    const int64_t began_ms = now_ms(), before = dispatches;
    host_run(pat_with_timeout(op, TIMEOUT_MS), status);
    EXPECT(now_ms() - began_ms >= TIMEOUT_MS);
    EXPECT_BETWEEN(dispatches - before, 2, 20);
}

TEST(a_silent_server_ends_in_a_timeout_without_spinning, .rows = LOOPS) {
    server_pause(redis);
    host_open(row, (pat_client_options){.url = redis->url});
    expect_timeout(pat_ping(), PAT_EUNAVAILABLE);
    server_resume(redis);
    host_run(pat_ping(), PAT_OK);
    server_pause(redis);
    expect_timeout(increment("n"), PAT_EINDOUBT);
    server_resume(redis);
    host_run(pat_ping(), PAT_OK);
}

/* The loop's timer is then set for a later deadline. */
TEST(an_earlier_deadline_comes_first, .rows = LOOPS) {
    call patient;
    host_open(row, (pat_client_options){.url = redis->url, .timeout_ms = HOUR_MS});
    host_run(pat_ping(), PAT_OK);
    server_pause(redis);
    call_start(&patient, pat_ping());
    host_settle();
    expect_timeout(pat_ping(), PAT_EUNAVAILABLE);
    server_resume(redis);
    EXPECT_OUTCOME(call_await(&patient), PAT_OK);
}

TEST(an_operation_waits_out_a_restart, .rows = LOOPS) {
    call write;
    host_open(row, (pat_client_options){.url = redis->url});
    server_kill(redis);
    call_start(&write, increment("n"));
    host_run_for(50);
    server_restart(redis);
    EXPECT_OUTCOME(call_await(&write), PAT_OK);
}

static void note_recovery(const pat_event *event, void *recovered) {
    *(bool *)recovered |= event->kind == PAT_EVENT_BREAKER_CLOSED;
}

TEST(an_outage_is_seen_to_end_while_nothing_is_asked, .rows = LOOPS) {
    static bool recovered;
    host_open(row, (pat_client_options){.url = redis->url,
                                        .timeout_ms = TIMEOUT_MS,
                                        .on_event = note_recovery,
                                        .event_arg = &recovered});
    server_kill(redis);
    for (int i = 0; i < 3; i++)
        host_run(pat_ping(), PAT_EUNAVAILABLE);
    server_restart(redis);
    HOST_UNTIL(recovered);
    host_run(pat_with_timeout(pat_ping(), PATIENCE_MS), PAT_OK);
}

TEST(a_durable_write_gets_its_own_connection, .rows = LOOPS) {
    const pat_durability replicated = {.replicas = 1, .wait_ms = 10};
    host_open(row, (pat_client_options){.url = redis->url});
    host_run(pat_durable(increment("n"), &replicated), PAT_EINDOUBT);
    EXPECT_INT(server_integer(redis, "GET n"), 1);
}

TEST(closing_waits_for_a_silent_server_only_until_the_deadline, .rows = LOOPS) {
    call write;
    host_open(row, (pat_client_options){.url = redis->url});
    host_run(pat_ping(), PAT_OK);
    server_pause(redis);
    call_start(&write, pat_with_timeout(increment("n"), TIMEOUT_MS));
    host_settle();
    host_close();
    EXPECT_OUTCOME(write.outcome, PAT_EINDOUBT);
}

TEST(closing_does_not_wait_for_a_host_name, .rows = LOOPS, .threaded = true) {
    call ping;
    host_open(row, (pat_client_options){.url = text("redis://localhost:%d", redis->port)});
    call_start(&ping, pat_ping());
    HOST_UNTIL(dispatches == 1);
    host_close();
    EXPECT(ping.done);
}
