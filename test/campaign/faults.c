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

/* Commands that arrive during DEBUG SLEEP run in one turn of the server's loop, and are answered at
 * its end. So those that came before CLIENT KILL are applied, and their replies are lost. */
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
        const int64_t before = proxy_count(c->proxy).faults;
        proxy_inject(c->proxy, (proxy_fault){.action = actions[i],
                                             .command = "EVALSHA",
                                             .skip = (int)rng_between(random, 0, 20)});
        WAIT_UNTIL(proxy_count(c->proxy).faults > before);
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

static void set_frozen(const campaign *c, bool on) {
    if (on) {
        server_pause(deployment_owner(c->servers, pat_cstr(outage_key)));
        return;
    }
    for (size_t i = 0; i < c->servers->server_count; i++)
        if (c->servers->servers[i]->paused)
            server_resume(c->servers->servers[i]);
}

static void freeze_a_primary(campaign *c, rng *random) {
    (void)random;
    check_outage(c, set_frozen);
    if (c->scenario == CLUSTER) {
        const cluster nodes = cluster_in(c);
        cluster_await_agreement(&nodes);
    }
}

static void set_blackhole(const campaign *c, bool on) {
    proxy_blackhole(c->proxy, on);
}

static void lose_all_traffic(campaign *c, rng *random) {
    (void)random;
    check_outage(c, set_blackhole);
}

/* Nothing tells the clients. They must notice the silence, and connect again. */
static void silence_open_connections(campaign *c, rng *random) {
    (void)random;
    const int64_t before = proxy_count(c->proxy).connections;
    proxy_silence(c->proxy);
    WAIT_UNTIL(proxy_count(c->proxy).connections > before);
}

/* Clients stay connected to the old primary, which goes on answering reads as a replica. */
static void demote_the_primary(campaign *c, rng *random) {
    server *const *pair = c->servers->servers;
    const server *primary = any_primary(c, random), *replica = pair[primary == pair[0]];
    c->stale_reads = true;
    replication_swap(primary, replica);
    let_work_run(random);
    proxy_retarget(c->proxy, replica);
}

/* When it thaws, the old primary confirms the writes that were waiting, and they are lost. */
static void force_an_election(campaign *c, rng *random) {
    const cluster nodes = cluster_in(c);
    server *former = any_primary(c, random);
    c->data_lost = true;
    const server *successor = cluster_elect(&nodes, former);
    sleep_ms(rng_between(random, 0, SECOND_MS));
    cluster_rejoin(&nodes, former, successor);
}

enum { ANY = ~0, PROXIED = SINGLE | MANAGED | MOVING_ADDRESS };

static const struct fault {
    void (*apply)(campaign *c, rng *random);
    int scenarios;
} faults[] = {
    {kill_connections, ANY},
    {lose_a_turn_of_replies, ANY},
    {flush_scripts, ANY},
    {pause_past_the_timeout, ANY},
    {freeze_a_primary, SINGLE | SENTINEL | CLUSTER},
    {lose_all_traffic, SINGLE},
    {silence_open_connections, PROXIED},
    {drop_at_the_proxy, PROXIED},
    {crash_and_reload, SINGLE},
    {demote_the_primary, MOVING_ADDRESS},
    {fail_over_by_sentinel, SENTINEL},
    {migrate_a_slot, CLUSTER | ELECTING_CLUSTER},
    {fail_over_a_shard, CLUSTER},
    {force_an_election, ELECTING_CLUSTER},
};

void faults_round(campaign *c, rng *random) {
    const struct fault *order[COUNT_OF(faults)] = {NULL};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const int64_t place = rng_between(random, 0, (int64_t)i);
        order[i] = order[place];
        order[place] = &faults[i];
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (!(order[i]->scenarios & (int)c->scenario))
            continue;
        order[i]->apply(c, random);
        for (const invariant *own = invariants; own; own = own->next_invariant)
            if (own->disrupt)
                own->disrupt(random);
        let_work_run(random);
    }
}
