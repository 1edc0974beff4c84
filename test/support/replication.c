#include "replication.h"

#include <string.h>

/* Puts config before that of options, which may then override it. */
static server *start_with(const char *config, const server_options *options, bool sentinel) {
    server_options all = options ? *options : (server_options){0};
    all.config = text("%s\n%s", config, all.config ? all.config : "");
    all.sentinel = sentinel;
    return server_start(&all);
}

/* A primary streams to a new replica only after its first acknowledgement, which WAIT asks for at
 * once. */
static bool confirms_writes(const server *primary, int64_t replicas) {
    redisContext *context = server_connect(primary);
    reply_discard(redisCommand(context, "PUBLISH replication ready"));
    const int64_t confirmed = reply_to_integer(redisCommand(context, "WAIT %d 50", (int)replicas));
    redisFree(context);
    return confirmed >= replicas;
}

server *replica_start(const server *primary, const server_options *options) {
    const int64_t before = server_info(primary, "connected_slaves");
    server_do(primary, "CONFIG SET repl-diskless-sync no");
    server *replica = start_with(text("replicaof %s %d\nmasterauth \"%s\"", primary->host,
                                      primary->port, primary->password ? primary->password : ""),
                                 options, false);
    WAIT_UNTIL(strstr(server_text(replica, "INFO replication"), "master_link_status:up"));
    WAIT_UNTIL(confirms_writes(primary, before + 1));
    return replica;
}

void server_demote(const server *former, const server *successor) {
    server_do(former, "REPLICAOF %s %d", successor->host, successor->port);
}

void replication_swap(const server *primary, const server *replica) {
    server_do(replica, "CONFIG SET repl-diskless-sync no");
    server_do(primary, "FAILOVER TO %s %d", replica->host, replica->port);
    WAIT_UNTIL(strstr(server_text(primary, "INFO replication"), "master_link_status:up"));
    WAIT_UNTIL(confirms_writes(replica, 1));
}

static bool has_field(const redisReply *pairs, const char *name, const char *value) {
    for (size_t i = 0; i + 1 < pairs->elements; i += 2)
        if (strcmp(pairs->element[i]->str, name) == 0)
            return strcmp(pairs->element[i + 1]->str, value) == 0;
    return false;
}

static bool knows_a_replica(const server *sentinel) {
    redisReply *replicas = server_command(sentinel, "SENTINEL REPLICAS " SERVICE);
    const bool known = replicas->elements > 0 &&
                       has_field(replicas->element[0], "flags", "slave") &&
                       has_field(replicas->element[0], "master-link-status", "ok");
    reply_discard(replicas);
    return known;
}

server *sentinel_start(const server *primary, const server_options *options) {
    const char *config = text("sentinel monitor " SERVICE " %s %d 1\n"
                              "sentinel down-after-milliseconds " SERVICE " 600000",
                              primary->host, primary->port);
    if (primary->password)
        config = text("%s\nsentinel auth-pass " SERVICE " \"%s\"", config, primary->password);
    server *sentinel = start_with(config, options, true);
    if (server_info(primary, "connected_slaves") > 0)
        WAIT_UNTIL(knows_a_replica(sentinel));
    return sentinel;
}

bool sentinel_names(const server *sentinel, const server *s) {
    redisReply *address = server_command(sentinel, "SENTINEL GET-MASTER-ADDR-BY-NAME " SERVICE);
    const bool named =
        address->elements == 2 && strcmp(address->element[1]->str, text("%d", s->port)) == 0;
    reply_discard(address);
    return named;
}

void sentinel_fail_over(const server *sentinel, const server *replica) {
    server_do(sentinel, "SENTINEL FAILOVER " SERVICE);
    WAIT_UNTIL(sentinel_names(sentinel, replica));
}
