#include "campaign.h"

#include "support/replication.h"

#include <inttypes.h>

invariant *invariants;

pat_client *audit_client(const campaign *c) {
    pat_client_options options = c->options;
    options.timeout_ms = PATIENCE_MS;
    return MUST_MAKE(pat_client_new, &options);
}

void account_add(account *a, int64_t amount, pat_status status) {
    if (status == PAT_OK)
        a->confirmed += amount;
    else if (status == PAT_EINDOUBT)
        a->in_doubt += amount;
}

void account_audit(const account *a, int64_t applied, const campaign *c, const char *name,
                   size_t index) {
    const int64_t confirmed = a->confirmed, in_doubt = a->in_doubt;
    if (applied > confirmed + in_doubt || (applied < confirmed && !c->data_lost))
        fatal("%s %zu: %" PRId64 " applied, but %" PRId64 " confirmed and %" PRId64 " in doubt",
              name, index, applied, confirmed, in_doubt);
}

static void save_every_write(const server *only) {
    server_do(only, "CONFIG SET appendonly yes appendfsync always");
    server_do(only, "CONFIG REWRITE");
    WAIT_UNTIL(server_info(only, "aof_rewrite_scheduled") == 0 &&
               server_info(only, "aof_rewrite_in_progress") == 0);
}

static campaign campaign_start(scenario chosen) {
    const bool is_cluster = chosen & (CLUSTER | ELECTING_CLUSTER);
    deployment *d = deployment_start(is_cluster           ? "cluster"
                                     : chosen == SENTINEL ? "sentinel"
                                                          : "single");
    campaign c = {.scenario = chosen, .servers = d, .options = d->options};
    c.options.timeout_ms = TIMEOUT_MS;
    if (is_cluster || chosen == SENTINEL)
        return c;

    c.proxy = proxy_start(d->servers[0]);
    c.options.url = proxy_url(c.proxy);
    if (chosen == SINGLE)
        save_every_write(d->servers[0]);
    else if (chosen == MANAGED)
        proxy_manage(c.proxy, TAG_TO_FIRST_BRACE);
    else
        d->servers[d->server_count++] = replica_start(d->servers[0], NULL);
    return c;
}

static void run_campaign(scenario chosen, const char *name) {
    const char *seconds = getenv("CAMPAIGN_SECONDS");
    rng random = rng_new(0);
    campaign c = campaign_start(chosen);
    for (const invariant *i = invariants; i; i = i->next_invariant)
        i->begin(&c);

    worker_set *workers = workers_start(&c);
    const int64_t end_ms = now_ms() + (seconds ? strtoll(seconds, NULL, 10) * SECOND_MS : 0);
    workers_await_progress(workers);
    do {
        faults_round(&c, &random);
        workers_await_progress(workers);
    } while (now_ms() < end_ms);
    const char *outcomes = workers_stop(workers);

    for (const invariant *i = invariants; i; i = i->next_invariant)
        i->audit(&c);
    if (seconds)
        (void)fprintf(stderr, "%s: %s\n", name, outcomes);
    proxy_free(c.proxy);
    deployment_free(c.servers);
}

TEST(on_a_single_server, .threaded = true) {
    run_campaign(SINGLE, __func__);
}

TEST(on_a_managed_service, .threaded = true) {
    run_campaign(MANAGED, __func__);
}

TEST(behind_an_address_that_moves, .threaded = true) {
    run_campaign(MOVING_ADDRESS, __func__);
}

TEST(behind_sentinels, .threaded = true) {
    run_campaign(SENTINEL, __func__);
}

TEST(on_a_cluster, .threaded = true) {
    run_campaign(CLUSTER, __func__);
}

TEST(on_a_cluster_that_elects, .threaded = true) {
    run_campaign(ELECTING_CLUSTER, __func__);
}
