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

TEST(it_follows_a_failover_while_the_old_primary_is_up) {
    deploy("sentinel");
    server *const replica = servers->servers[1], *const sentinel = servers->servers[2];
    use_pubsub(false);
    listen_to_news((pat_subscriber_options){0});
    sentinel_fail_over(sentinel, replica);
    APP_UNTIL(received.gaps >= 1 && server_integer(replica, "PUBLISH news x") == 1);
    APP_UNTIL(received.messages == 1);
}
