/* A subscriber whose channel gets another server. */
#include "rig.h"

#include "support/cluster.h"
#include "support/replication.h"

static deployment *servers;
static pat_client *publisher;

static void deploy(const char *topology_name) {
    servers = deployment_start(topology_name);
    pat_client_options options = servers->options;
    options.timeout_ms = PATIENCE_MS;
    publisher = MUST_MAKE(pat_client_new, &options);
    app_open(options);
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(publisher);
    deployment_free(servers);
}

FIXTURE(NULL, teardown)

TEST(a_sharded_channel_follows_its_slot_and_its_shard) {
    deploy("cluster");
    const cluster nodes = cluster_of(servers->servers, servers->server_count);
    const int slot = cluster_slot(&nodes, S("news"));
    use_pubsub(true);
    listen_to_news((pat_subscriber_options){0});
    const migration move = migration_begin(&nodes, slot, cluster_stranger(&nodes, slot));
    publish_and_receive(publisher, "news", "1");
    migration_finish(&nodes, &move);
    APP_UNTIL(received.gaps == 1);
    publish_and_receive(publisher, "news", "2");
    EXPECT_LOG("+news news=1 !news news=2 ");

    server *const former = cluster_owner(&nodes, slot);
    server_kill(former);
    const server *const promoted = cluster_fail_over(&nodes, former);
    APP_UNTIL(received.gaps >= 2 && server_integer(promoted, "SPUBLISH news 3") == 1);
    APP_UNTIL(received.messages == 3);
}

TEST(a_sharded_subscriber_leaves_a_demoted_node) {
    deploy("cluster");
    const cluster nodes = cluster_of(servers->servers, servers->server_count);
    const server *const former = cluster_owner(&nodes, cluster_slot(&nodes, S("news")));
    use_pubsub(true);
    listen_to_news((pat_subscriber_options){0});
    const server *const promoted = cluster_fail_over(&nodes, former);
    APP_UNTIL(received.gaps > 0 && server_subscribers(promoted, "news", true) == 1 &&
              server_subscribers(former, "news", true) == 0);
    publish_and_receive(publisher, "news", "1");
}

TEST(it_follows_a_failover_while_the_old_primary_is_up) {
    deploy("sentinel");
    server *const replica = servers->servers[1], *const sentinel = servers->servers[2];
    use_pubsub(false);
    listen_to_news((pat_subscriber_options){0});
    sentinel_fail_over(sentinel, replica);
    APP_UNTIL(received.gaps >= 1 && server_integer(replica, "PUBLISH news x") == 1);
    APP_UNTIL(received.messages == 1);
}

static _Atomic bool publishing;
static _Atomic int64_t published;
static int64_t last_number;
static int gaps_before_last;

/* A replica accepts SPUBLISH, so it is the write that makes the publisher change nodes. */
static void publish_numbers(size_t index, void *arg) {
    enum { BATCH = 20 };
    const pat_str write[] = {S("INCR"), S("news")};
    (void)index, (void)arg;
    while (publishing) {
        pat_op ops[BATCH + 1];
        for (int i = 0; i < BATCH; i++) {
            char number[24];
            (void)snprintf(number, sizeof number, "%lld", (long long)published + 1 + i);
            ops[i] = pubsub_publish(pubsub, S("news"), pat_cstr(number), NULL);
        }
        ops[BATCH] = pat_command(PAT_WRITES, write, 2, NULL);
        RUN_ALL_OK(publisher, ops, BATCH + 1);
        published += BATCH;
    }
}

static void expect_next_or_gap(const pat_message *message) {
    const int64_t number = strtoll(message->payload.ptr, NULL, 10);
    if (received.gaps == gaps_before_last)
        EXPECT_INT(number, last_number + 1);
    last_number = number;
    gaps_before_last = received.gaps;
}

static void fail_over(size_t index, void *nodes) {
    (void)index;
    for (int round = 0; round < 20; round++) {
        const int64_t before = published;
        WAIT_UNTIL(published > before + 500);
        cluster_fail_over(nodes, cluster_owner(nodes, cluster_slot(nodes, S("news"))));
    }
    publishing = false;
}

TEST(sharded_messages_keep_their_order_in_a_failover_or_a_gap_is_reported, .timeout_s = 120) {
    deploy("cluster");
    cluster nodes = cluster_of(servers->servers, servers->server_count);
    use_pubsub(true);
    listen_to_news((pat_subscriber_options){0});
    received.then = expect_next_or_gap;
    publishing = true;
    thread_group *const sender = threads_start(1, publish_numbers, NULL);
    thread_group *const failovers = threads_start(1, fail_over, &nodes);
    while (publishing)
        app_run_for(10);
    threads_join(failovers);
    threads_join(sender);
    APP_UNTIL(last_number == published || received.gaps > gaps_before_last);
}
