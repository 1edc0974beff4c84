#include "cluster.h"

#include <stdlib.h>

static const char node_config[] = "cluster-enabled yes\n"
                                  "cluster-node-timeout 2000\n"
                                  "cluster-replica-no-failover yes\n"
                                  "cluster-allow-replica-migration no\n"
                                  "repl-diskless-sync-delay 0\n";

static const char *id_of(const server *node) {
    return server_text(node, "CLUSTER MYID");
}

static int64_t cluster_info(const server *node, const char *field) {
    const char *at = strstr(server_text(node, "CLUSTER INFO"), field);
    return at ? strtoll(at + strlen(field) + 1, NULL, 10) : 0;
}

static server *running_node(const cluster *c) {
    for (size_t i = 0; i < c->count; i++)
        if (server_is_answering(c->nodes[i]))
            return c->nodes[i];
    fatal("no node of the cluster is running");
}

/* Equal for nodes that have the same slot map and epoch. */
static uint64_t view_of(const server *node) {
    redisReply *map = server_command(node, "CLUSTER SLOTS");
    uint64_t view = (uint64_t)cluster_info(node, "cluster_current_epoch");
    for (size_t i = 0; i < map->elements; i++) {
        redisReply *const *range = map->element[i]->element;
        view = view * 65599 + (uint64_t)range[0]->integer;
        view = view * 65599 + (uint64_t)range[2]->element[1]->integer;
    }
    reply_discard(map);
    return view;
}

static bool is_settled(const cluster *c) {
    const uint64_t view = view_of(running_node(c));
    for (size_t i = 0; i < c->count; i++) {
        const server *node = c->nodes[i];
        if (server_is_answering(node) &&
            (!strstr(server_text(node, "CLUSTER INFO"), "cluster_state:ok") ||
             view_of(node) != view))
            return false;
    }
    return true;
}

static bool is_primary(const server *node) {
    return strstr(server_text(node, "INFO replication"), "role:master") != NULL;
}

/* Whether the replica is in sync, and every node knows which primary it belongs to. */
static bool can_take_over(const cluster *c, const server *replica, const server *primary) {
    if (!strstr(server_text(replica, "INFO replication"), "master_link_status:up") ||
        !strstr(server_text(primary, "INFO replication"), "state=online"))
        return false;
    const char *role = text(" %s ", id_of(primary)); /* Only a replica's line has it inside. */
    for (size_t i = 0; i < c->count; i++)
        if (server_is_answering(c->nodes[i]) &&
            !strstr(server_text(c->nodes[i], "CLUSTER NODES"), role))
            return false;
    return true;
}

static bool knows(const server *node, const server *other) {
    return strstr(server_text(node, "CLUSTER NODES"), id_of(other)) != NULL;
}

cluster cluster_start(size_t count, const server_options *options) {
    cluster c = {.count = count};
    for (size_t i = 0; i < count; i++) {
        const int bus = port_reserve().number; /* Held until the process ends, for restarts. */
        server_options own = options ? *options : (server_options){0};
        own.config = text("%scluster-port %d\n%s", node_config, bus, own.config ? own.config : "");
        server *node = c.nodes[i] = server_start(&own);
        server_do(node, "CLUSTER SET-CONFIG-EPOCH %d", (int)i + 1);
        if (i < CLUSTER_PRIMARIES)
            server_do(node, "CLUSTER ADDSLOTSRANGE %d %d",
                      (int)i * CLUSTER_SLOTS / CLUSTER_PRIMARIES,
                      ((int)i + 1) * CLUSTER_SLOTS / CLUSTER_PRIMARIES - 1);
        for (size_t k = 0; k < i; k++) /* Every pair meets, as gossip would take seconds. */
            server_do(c.nodes[k], "CLUSTER MEET %s %d %d", node->host, node->port, bus);
    }
    for (size_t i = CLUSTER_PRIMARIES; i < count; i++) {
        const server *primary = c.nodes[i - CLUSTER_PRIMARIES];
        WAIT_UNTIL(knows(c.nodes[i], primary));
        server_do(c.nodes[i], "CLUSTER REPLICATE %s", id_of(primary));
    }
    sleep_ms(1500); /* Polling sooner cannot succeed, and only takes the servers' processor time. */
    for (size_t i = CLUSTER_PRIMARIES; i < count; i++)
        WAIT_UNTIL(can_take_over(&c, c.nodes[i], c.nodes[i - CLUSTER_PRIMARIES]));
    WAIT_UNTIL(is_settled(&c));
    return c;
}

void cluster_await_agreement(const cluster *c) {
    WAIT_UNTIL(is_settled(c));
}

cluster cluster_of(server *const *nodes, size_t count) {
    cluster c = {0};
    for (; c.count < count && c.count < CLUSTER_NODES; c.count++)
        c.nodes[c.count] = nodes[c.count];
    return c;
}

void cluster_free(cluster *c) {
    while (c->count > 0)
        server_free(c->nodes[--c->count]);
}

int cluster_slot(const cluster *c, pat_str key) {
    return (int)server_integer(running_node(c), "CLUSTER KEYSLOT %b", key.ptr, key.len);
}

server *cluster_owner(const cluster *c, int slot) {
    redisReply *map = server_command(running_node(c), "CLUSTER SLOTS");
    long long port = 0;
    for (size_t i = 0; i < map->elements; i++) {
        redisReply *const *range = map->element[i]->element;
        if (range[0]->integer <= slot && slot <= range[1]->integer)
            port = range[2]->element[1]->integer;
    }
    reply_discard(map);
    for (size_t i = 0; i < c->count; i++)
        if (c->nodes[i]->port == port)
            return c->nodes[i];
    fatal("no node owns slot %d", slot);
}

server *cluster_stranger(const cluster *c, int slot) {
    const server *owner = cluster_owner(c, slot);
    for (size_t i = 0; i < c->count; i++)
        if (c->nodes[i] != owner && server_is_answering(c->nodes[i]) && is_primary(c->nodes[i]))
            return c->nodes[i];
    fatal("the cluster has only one primary");
}

server *cluster_replica(const cluster *c, const server *primary) {
    for (size_t i = 0; i < c->count; i++)
        if (server_is_answering(c->nodes[i]) &&
            server_info(c->nodes[i], "master_port") == primary->port)
            return c->nodes[i];
    return NULL;
}

migration migration_begin(const cluster *c, int slot, server *to) {
    const migration m = {slot, cluster_owner(c, slot), to};
    server_do(to, "CLUSTER SETSLOT %d IMPORTING %s", slot, id_of(m.from));
    server_do(m.from, "CLUSTER SETSLOT %d MIGRATING %s", slot, id_of(to));
    return m;
}

void migration_move_key(const migration *m, pat_str key) {
    server_do(m->from, "MIGRATE %s %d %b 0 %d", m->to->host, m->to->port, key.ptr, key.len,
              PATIENCE_MS);
}

static bool move_some_keys(const migration *m) {
    redisReply *keys = server_command(m->from, "CLUSTER GETKEYSINSLOT %d 100", m->slot);
    const size_t count = keys->elements;
    for (size_t i = 0; i < count; i++)
        migration_move_key(m, (pat_str){keys->element[i]->str, keys->element[i]->len});
    reply_discard(keys);
    return count > 0;
}

void migration_finish(const cluster *c, const migration *m) {
    WAIT_UNTIL(!move_some_keys(m));
    server_do(m->to, "CLUSTER SETSLOT %d NODE %s", m->slot, id_of(m->to));
    server_do(m->from, "CLUSTER SETSLOT %d NODE %s", m->slot, id_of(m->to));
    WAIT_UNTIL(is_settled(c));
}

void cluster_migrate(const cluster *c, int slot, server *to) {
    const migration m = migration_begin(c, slot, to);
    migration_finish(c, &m);
}

/* A node cannot win a second election within a few node timeouts: it counts its old votes, takes
 * their stale epoch, and is deposed at once. */
static void hand_over_without_election(const server *former, const server *successor) {
    server_do(former, "CLIENT PAUSE %d WRITE", PATIENCE_MS);
    const int64_t offset = server_info(former, "master_repl_offset");
    WAIT_UNTIL(server_info(successor, "master_repl_offset") >= offset);
    server_do(successor, "CLUSTER FAILOVER TAKEOVER");
    WAIT_UNTIL(!is_primary(former));
    server_do(former, "CLIENT UNPAUSE");
}

server *cluster_fail_over(const cluster *c, const server *former) {
    server *successor = cluster_replica(c, former);
    if (!successor)
        fatal("%s has no replica", former->address);
    if (server_is_answering(former))
        WAIT_UNTIL(can_take_over(c, successor, former));
    if (server_is_answering(former) &&
        cluster_info(successor, "cluster_stats_messages_auth-req_sent") > 0)
        hand_over_without_election(former, successor);
    else
        server_do(successor,
                  server_is_answering(former) ? "CLUSTER FAILOVER" : "CLUSTER FAILOVER TAKEOVER");
    WAIT_UNTIL(is_primary(successor) && is_settled(c));
    if (server_is_answering(former))
        WAIT_UNTIL(can_take_over(c, former, successor));
    return successor;
}

server *cluster_elect(const cluster *c, server *former) {
    server *successor = cluster_replica(c, former);
    if (!successor)
        fatal("%s has no replica", former->address);
    WAIT_UNTIL(can_take_over(c, successor, former));
    server_do(successor, "CONFIG SET cluster-replica-no-failover no");
    server_pause(former);
    WAIT_UNTIL(is_primary(successor));
    server_do(successor, "CONFIG SET cluster-replica-no-failover yes");
    return successor;
}

void cluster_rejoin(const cluster *c, server *former, const server *successor) {
    server_resume(former);
    WAIT_UNTIL(!is_primary(former) && is_settled(c));
    WAIT_UNTIL(can_take_over(c, former, successor));
}
