/* A server that has gone silent, been replaced or been demoted is noticed, whatever the timeouts.
 */
#include "rig.h"

enum { AFTER_PROMOTION_MS = 3 * SECOND_MS };

static const pat_durability on_the_replica = {.replicas = 1, .wait_ms = PATIENCE_MS};

FIXTURE(NULL, rig_teardown)

static const struct {
    const char *topology;
    int64_t timeout_ms;
} replacements[] = {
    {"sentinel", 60 * SECOND_MS},
    {"sentinel", PAT_OFF},
    {"cluster", 60 * SECOND_MS},
    {"cluster", PAT_OFF},
};

TEST(work_sent_to_a_frozen_primary_moves_to_its_successor, EACH_CLIENT_AND(replacements),
     .threaded = true) {
    servers_start(CASE_OF(replacements, row).topology);
    client_open(KIND_OF(row),
                (pat_client_options){.timeout_ms = CASE_OF(replacements, row).timeout_ms});
    CLIENT_OK(pat_durable(tally_add(), &on_the_replica));
    const server *successor = replica_of_primary();
    const uint64_t round_trips = client_stats().round_trips;

    server_pause(primary);
    pat_op ops[] = {tally_read(), raw(PAT_REPEATABLE, "SET {" SUBJECT "}flag 1"), tally_add()};
    pat_error errs[COUNT_OF(ops)];
    client_begin(ops, COUNT_OF(ops), errs);
    WAIT_UNTIL(client_stats().round_trips > round_trips);
    promote(successor);
    const int64_t promoted_ms = now_ms();
    client_join();
    EXPECT_BETWEEN(now_ms() - promoted_ms, 0, AFTER_PROMOTION_MS);

    EXPECT_OUTCOME(errs[0], PAT_OK);
    EXPECT_OUTCOME(errs[1], PAT_OK);
    EXPECT_OUTCOME(errs[2], PAT_EINDOUBT);
    EXPECT_INT(server_integer(successor, "GET {" SUBJECT "}flag"), 1);
    CLIENT_OK(tally_add());
    EXPECT_INT(tally_of(successor), 2);
    EXPECT_INT(event_count(PAT_EVENT_FAILOVER), 1);
}

static const char *const replicated[] = {"sentinel", "cluster"};

/* Once the silence is noticed, a write waits for the successor, and so is never in doubt. */
TEST(a_write_is_not_sent_to_a_primary_that_is_known_to_be_silent, EACH_CLIENT_AND(replicated),
     .threaded = true) {
    servers_start(CASE_OF(replicated, row));
    servers_do("CONFIG SET cluster-node-timeout 600000");
    client_open(KIND_OF(row), (pat_client_options){0});
    CLIENT_OK(tally_read());
    const server *successor = replica_of_primary();
    server_pause(primary);
    EXPECT_OUTCOME(client_run(pat_with_timeout(tally_read(), 3 * SECOND_MS / 2)), PAT_EUNAVAILABLE);

    pat_op write = tally_add();
    pat_error outcome;
    client_begin(&write, 1, &outcome);
    promote(successor);
    client_join();
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(tally_of(successor), 1);
}

TEST(a_read_follows_an_election, EACH_CLIENT, .threaded = true) {
    servers_start("cluster");
    const cluster nodes = servers_as_cluster();
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = PAT_OFF});
    CLIENT_OK(tally_read());
    server *successor = cluster_replica(&nodes, primary);
    server_do(successor, "CONFIG SET cluster-replica-no-failover no");
    CLIENT_OK(pat_durable(tally_add(), &on_the_replica));
    server_pause(primary);

    pat_op read = tally_read();
    pat_error outcome;
    client_begin(&read, 1, &outcome);
    WAIT_UNTIL(strstr(server_text(successor, "INFO replication"), "role:master"));
    const int64_t promoted_ms = now_ms();
    client_join();
    EXPECT_BETWEEN(now_ms() - promoted_ms, 0, AFTER_PROMOTION_MS);
    EXPECT_OUTCOME(outcome, PAT_OK);
}

/* Its connection is expected to be quiet, and the client has nothing else to send. */
TEST(a_blocked_read_follows_the_successor, EACH_CLIENT_AND(replicated), .threaded = true) {
    servers_start(CASE_OF(replicated, row));
    client_open(KIND_OF(row), (pat_client_options){0});
    const server *successor = replica_of_primary();
    pat_stream *stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = SUBJECT});
    pat_stream_entries got;
    pat_op follow = stream_follow(stream, (pat_stream_id){0}, 1, 600 * SECOND_MS, &got);
    pat_error outcome;
    client_begin(&follow, 1, &outcome);
    WAIT_UNTIL(server_info(primary, "blocked_clients") == 1);

    server_pause(primary);
    promote(successor);
    server_do(successor, "XADD " SUBJECT " * payload news");
    const int64_t promoted_ms = now_ms();
    client_join();
    EXPECT_BETWEEN(now_ms() - promoted_ms, 0, AFTER_PROMOTION_MS);
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(got.count, 1);
    pat_stream_entries_clear(&got);
    pat_stream_free(stream);
}

TEST(a_read_leaves_a_connection_that_has_gone_silent, EACH_CLIENT) {
    servers_start("proxied");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = PAT_OFF});
    CLIENT_OK(tally_add());
    proxy_silence(wire);
    CLIENT_OK(pat_with_timeout(tally_read(), AFTER_PROMOTION_MS));
    CLIENT_OK(tally_add());
    EXPECT_INT(tally_of(primary), 2);
    EXPECT_BETWEEN(proxy_count(wire).connections, 2, 3);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 0);
}

/* With row 2 and 3 the shared connection has to be replaced as well. */
TEST(a_blocked_read_leaves_a_connection_that_has_gone_silent, .rows = 2 * CLIENT_KINDS,
     .threaded = true) {
    servers_start("proxied");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = PAT_OFF});
    pat_stream *stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = SUBJECT});
    pat_stream_entries got;
    pat_op follow = stream_follow(stream, (pat_stream_id){0}, 1, 600 * SECOND_MS, &got);
    pat_error outcome;
    client_begin(&follow, 1, &outcome);
    WAIT_UNTIL(server_info(primary, "blocked_clients") == 1);

    if (row >= CLIENT_KINDS)
        proxy_silence(wire);
    else
        proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "XREAD", .bytes = S("")});
    WAIT_UNTIL(row >= CLIENT_KINDS || proxy_count(wire).faults == 1);
    server_do(primary, "XADD " SUBJECT " * payload news");
    client_join();
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(got.count, 1);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 0);
    pat_stream_entries_clear(&got);
    pat_stream_free(stream);
}

/* A replica accepts each of these, so nothing is ever refused. */
static const char *const unrefused[] = {"publish", "spublish", "get"};

static void run_unrefused(const char *command) {
    const pat_pubsub_options options = {.sharded = strcmp(command, "spublish") == 0};
    pat_pubsub *pubsub = MUST_MAKE(pat_pubsub_new, &options);
    CLIENT_OK(strcmp(command, "get") == 0 ? tally_read()
                                          : pubsub_publish(pubsub, S("news"), S("hello"), NULL));
    pat_pubsub_free(pubsub);
}

TEST(a_client_leaves_a_demoted_primary_that_refuses_nothing, EACH_CLIENT_AND(unrefused)) {
    const char *command = CASE_OF(unrefused, row);
    servers_start("proxied");
    const server *successor = deployment_add(servers, NULL);
    client_open(KIND_OF(row), (pat_client_options){0});
    run_unrefused(command);

    server_demote(primary, successor);
    proxy_retarget(wire, successor);
    for (int calls = 0; server_calls(successor, command) == 0; client_idle(GAP_MS)) {
        EXPECT(++calls <= 3 * CALLS_A_SECOND / 2);
        run_unrefused(command);
    }
    const int64_t connections = proxy_count(wire).connections;
    for (int i = 0; i < CALLS_A_SECOND; i++, client_idle(GAP_MS))
        run_unrefused(command);
    EXPECT_INT(server_calls(successor, command), 1 + CALLS_A_SECOND);
    EXPECT_INT(proxy_count(wire).connections, connections);
}

TEST(the_first_publish_after_a_pause_reaches_the_new_primary, EACH_CLIENT) {
    servers_start("proxied");
    const server *successor = deployment_add(servers, NULL);
    client_open(KIND_OF(row), (pat_client_options){0});
    run_unrefused("publish");
    server_demote(primary, successor);
    proxy_retarget(wire, successor);
    client_idle(SECOND_MS + GAP_MS);
    run_unrefused("publish");
    EXPECT_INT(server_calls(successor, "publish"), 1);
}

TEST(a_publisher_that_began_on_the_demoted_primary_moves_too, EACH_CLIENT) {
    servers_start("proxied");
    const server *successor = deployment_add(servers, NULL);
    server_demote(primary, successor);
    client_open(KIND_OF(row), (pat_client_options){0});
    run_unrefused("publish");
    proxy_retarget(wire, successor);
    for (int calls = 0; server_calls(successor, "publish") == 0; client_idle(GAP_MS)) {
        EXPECT(++calls <= 3 * CALLS_A_SECOND / 2);
        run_unrefused("publish");
    }
}

TEST(a_client_that_was_pointed_at_a_replica_keeps_reading_from_it, EACH_CLIENT) {
    servers_start("proxied");
    server_demote(primary, deployment_add(servers, NULL));
    WAIT_UNTIL(strstr(server_text(primary, "INFO replication"), "role:slave"));
    client_open(KIND_OF(row), (pat_client_options){0});
    for (int i = 0; i < 3 * CALLS_A_SECOND / 2; i++, client_idle(GAP_MS))
        CLIENT_OK(tally_read());
    EXPECT_BETWEEN(proxy_count(wire).connections, 1, 3);
}
