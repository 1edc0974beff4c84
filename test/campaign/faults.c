/* What is done to the servers. Each fault is over when its function returns. */
#include "campaign.h"

#include "support/cluster.h"
#include "support/replication.h"

static server *any_primary(const campaign *c, rng *random) {
    server *primaries[MAX_SERVERS];
    const size_t count = deployment_primaries(c->servers, primaries);
    return primaries[rng_between(random, 0, (int64_t)count - 1)];
}

static cluster cluster_in(const campaign *c) {
    return cluster_of(c->servers->servers, c->servers->server_count);
}

static void let_work_run(rng *random) {
    sleep_ms(rng_between(random, 5, 40));
}

static void kill_connections(campaign *c, rng *random) {
    server_do(any_primary(c, random), "CLIENT KILL TYPE normal");
}

/* What arrives while a server sleeps runs in one turn, and is answered at its end. So the commands
 * that came before the kill are applied, and their replies are lost. */
static void lose_a_turn_of_replies(campaign *c, rng *random) {
    const server *target = any_primary(c, random);
    redisContext *sleeper = server_connect(target), *killer = server_connect(target);
    int written;
    reply_discard(redisCommand(killer, "PING"));
    EXPECT(redisAppendCommand(sleeper, "DEBUG SLEEP 0.04") == REDIS_OK);
    EXPECT(redisBufferWrite(sleeper, &written) == REDIS_OK);
    sleep_ms(20);
    reply_discard(redisCommand(killer, "CLIENT KILL TYPE normal"));
    redisFree(sleeper);
    redisFree(killer);
}

static void flush_scripts(campaign *c, rng *random) {
    server_do(any_primary(c, random), "SCRIPT FLUSH");
}

static void pause_past_the_timeout(campaign *c, rng *random) {
    server *target = any_primary(c, random);
    server_pause(target);
    sleep_ms(rng_between(random, TIMEOUT_MS, TIMEOUT_MS * 3 / 2));
    server_resume(target);
}

static void drop_at_the_proxy(campaign *c, rng *random) {
    const proxy_action actions[] = {DROP_REPLY, DROP_COMMAND};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const int64_t before = proxy_count(c->wire).faults;
        proxy_inject(c->wire, (proxy_fault){.action = actions[i],
                                            .command = "EVALSHA",
                                            .skip = (int)rng_between(random, 0, 20)});
        WAIT_UNTIL(proxy_count(c->wire).faults > before);
    }
}

static void crash_and_reload(campaign *c, rng *random) {
    server *target = any_primary(c, random);
    server_kill(target);
    let_work_run(random);
    server_restart(target);
}

static void migrate_a_slot(campaign *c, rng *random) {
    const cluster nodes = cluster_in(c);
    const char *key;
    WAIT_UNTIL((key = server_text(any_primary(c, random), "RANDOMKEY")) != NULL);
    const int slot = cluster_slot(&nodes, pat_cstr(key));
    const migration m = migration_begin(&nodes, slot, cluster_stranger(&nodes, slot));
    let_work_run(random);
    migration_move_key(&m, pat_cstr(key));
    let_work_run(random);
    migration_finish(&nodes, &m);
}

static void fail_over_a_shard(campaign *c, rng *random) {
    const cluster nodes = cluster_in(c);
    cluster_fail_over(&nodes, any_primary(c, random));
}

/* There is one replica, so this happens once. What the old primary confirms meanwhile is lost. */
static void fail_over_by_sentinel(campaign *c, rng *random) {
    server *const *servers = c->servers->servers;
    server *primary = servers[0], *replica = servers[1], *sentinel = servers[2];
    if (primary->pid == 0)
        return;
    c->data_lost = true;
    sentinel_fail_over(sentinel, replica);
    let_work_run(random);
    server_kill(primary);
}

static const struct fault {
    void (*apply)(campaign *c, rng *random);
    const char *topology; /* NULL: any. */
} faults[] = {
    {kill_connections, NULL},
    {lose_a_turn_of_replies, NULL},
    {flush_scripts, NULL},
    {pause_past_the_timeout, NULL},
    {drop_at_the_proxy, "single"},
    {crash_and_reload, "single"},
    {migrate_a_slot, "cluster"},
    {fail_over_a_shard, "cluster"},
    {fail_over_by_sentinel, "sentinel"},
};

static bool runs_on(const campaign *c, const char *topology_name) {
    return !topology_name || strcmp(c->servers->topology->name, topology_name) == 0;
}

void faults_prepare(campaign *c) {
    if (!runs_on(c, "single"))
        return;
    const server *only = c->servers->servers[0];
    server_do(only, "CONFIG SET appendonly yes appendfsync always");
    server_do(only, "CONFIG REWRITE");
    WAIT_UNTIL(server_info(only, "aof_rewrite_scheduled") == 0 &&
               server_info(only, "aof_rewrite_in_progress") == 0);
    c->wire = proxy_start(only);
    c->options.url = proxy_url(c->wire);
}

void faults_round(campaign *c, rng *random) {
    const struct fault *order[COUNT_OF(faults)] = {NULL};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const int64_t place = rng_between(random, 0, (int64_t)i);
        order[i] = order[place];
        order[place] = &faults[i];
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (!runs_on(c, order[i]->topology))
            continue;
        order[i]->apply(c, random);
        for (const invariant *own = invariants; own; own = own->later)
            if (own->strike)
                own->strike(random);
        let_work_run(random);
    }
}
