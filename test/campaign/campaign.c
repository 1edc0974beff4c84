#include "campaign.h"

#include <inttypes.h>

invariant *invariants;

pat_client *patient_client(const campaign *c) {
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

static void run_campaign(const char *topology_name) {
    const char *seconds = getenv("CAMPAIGN_SECONDS");
    rng random = rng_new(0);
    campaign c = {.servers = deployment_start(topology_name)};
    c.options = c.servers->options;
    c.options.timeout_ms = TIMEOUT_MS;
    faults_prepare(&c);
    for (const invariant *i = invariants; i; i = i->later)
        i->begin(&c);

    workforce *workers = workers_start(&c);
    const int64_t end_ms = now_ms() + (seconds ? strtoll(seconds, NULL, 10) * SECOND_MS : 0);
    workers_await_progress(workers);
    do {
        faults_round(&c, &random);
        workers_await_progress(workers);
    } while (now_ms() < end_ms);
    const char *outcomes = workers_stop(workers);

    for (const invariant *i = invariants; i; i = i->later)
        i->audit(&c);
    if (seconds)
        (void)fprintf(stderr, "%s: %s\n", topology_name, outcomes);
    proxy_free(c.wire);
    deployment_free(c.servers);
}

TEST(on_a_single_server, .threaded = true) {
    run_campaign("single");
}

TEST(on_a_cluster, .threaded = true) {
    run_campaign("cluster");
}

TEST(behind_sentinels, .threaded = true) {
    run_campaign("sentinel");
}
