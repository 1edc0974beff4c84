#include "engine/routing/cluster.h"

#include "core/clock.h"
#include "core/number.h"

enum {
    FIRST_BUDGET_MS = 250,
    PAUSE_MS = 50,           /* Between rounds that succeed. */
    ROUNDS_PER_CANDIDATE = 5 /* It may be cut off from the rest and not know it. */
};

static void try_candidate(pat__cluster *cluster);

static pat__reactor *reactor_of(const pat__cluster *cluster) {
    return cluster->topology->nodes.reactor;
}

/* The candidates are the seeds and then the nodes that own slots. Sets count to their number. */
static const pat__address *candidate_at(const pat__cluster *cluster, size_t index, size_t *count) {
    const pat__url *const url = &reactor_of(cluster)->config->url;
    const pat__address *found = &url->seeds[index < url->seed_count ? index : 0];
    *count = url->seed_count;
    PAT__EACH (at, &cluster->topology->nodes.all)
        if (pat__node_at(at)->first_slot != PAT__NO_SLOT && (*count)++ == index)
            found = &pat__node_at(at)->endpoint.address;
    return found;
}

void pat__cluster_close(pat__cluster *cluster) {
    pat__timer_stop(&cluster->timer);
    pat__connection_close(cluster->connection);
    cluster->connection = NULL;
}

/* Returns how many candidates there are. */
static size_t next_candidate(pat__cluster *cluster) {
    size_t count;
    candidate_at(cluster, 0, &count);
    pat__cluster_close(cluster);
    cluster->candidate = (cluster->candidate + 1) % count;
    cluster->rounds = 0;
    return count;
}

static bool is_down(const pat__cluster *cluster, const pat__address *address) {
    PAT__EACH (at, &cluster->topology->nodes.all)
        if (pat__address_equal(&pat__node_at(at)->endpoint.address, address))
            return !pat__breaker_passes(&pat__node_at(at)->health.all);
    return false;
}

static void skip_those_down(pat__cluster *cluster) {
    size_t count;
    for (size_t skipped = 1;
         is_down(cluster, candidate_at(cluster, cluster->candidate, &count)) && skipped < count;
         skipped++)
        next_candidate(cluster);
}

static void fail_round(pat__cluster *cluster) {
    const int64_t timeout_ms = reactor_of(cluster)->config->connect_ms, now = pat__monotonic_ms();
    /* A round that took longer than it can was left unattended, and says little about the time
     * between. */
    const bool was_watched =
        now - cluster->began_ms <= (int64_t)(cluster->tried + 1) * cluster->budget_ms;
    cluster->is_asking = false;
    cluster->budget_ms = pat__min(cluster->budget_ms * 2, timeout_ms);
    pat__topology_not_found(cluster->topology, &cluster->failure,
                            was_watched ? cluster->began_ms : now);
}

static void fail_candidate(pat__cluster *cluster, const pat_error *why) {
    pat__keep_worst(&cluster->failure, why);
    if (++cluster->tried < next_candidate(cluster))
        try_candidate(cluster);
    else
        fail_round(cluster);
}

static void on_timeout(pat__timer *timer) {
    pat__connection_fail(PAT__CONTAINER_OF(timer, pat__cluster, timer)->connection,
                         PAT_EUNAVAILABLE, "it does not answer");
}

static void ask(void *owner) {
    pat__cluster *const cluster = owner;
    pat__connection_send(cluster->connection, PAT__PARTS(PAT__LIT("CLUSTER"), PAT__LIT("SLOTS")));
    pat__connection_flush(cluster->connection);
    pat__timer_start(&reactor_of(cluster)->timers, &cluster->timer,
                     pat__monotonic_ms() + cluster->budget_ms, on_timeout);
}

static bool read_map(pat__cluster *cluster, const redisReply *reply, pat_error *err) {
    const pat__connection *const source = cluster->connection;
    pat__slot_map *map = NULL;
    if (!pat__connection_server(source)->in_cluster && !cluster->topology->primary)
        return pat__error(err, PAT_ESERVER,
                          "the URL lists several seeds, but %s is not a cluster node; list one "
                          "server, or use redis+sentinel://",
                          pat__address_label(&source->address).text);
    if (!pat__reply_has_code(reply, "NOPERM") &&
        !(map = pat__slot_map_parse(reply, &source->address, err)))
        return false;
    return pat__topology_set_slots(cluster->topology, map, &source->address) ||
           pat__out_of_memory(err);
}

static void on_reply(void *owner, redisReply *reply) {
    pat__cluster *const cluster = owner;
    pat_error why;
    if (!cluster->is_asking) {
        pat__cluster_close(cluster);
    } else if (read_map(cluster, reply, &why)) {
        cluster->is_asking = false;
        cluster->rounds++;
        cluster->budget_ms = 0;
        pat__timer_stop(&cluster->timer);
    } else {
        fail_candidate(cluster, &why);
    }
    freeReplyObject(reply);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__cluster *const cluster = owner;
    if (cluster->is_asking)
        fail_candidate(cluster, why);
    else
        pat__cluster_close(cluster);
}

static void try_candidate(pat__cluster *cluster) {
    static const pat__connection_events events = {NULL, ask, on_reply, on_closed};
    const int64_t timeout_ms = reactor_of(cluster)->config->connect_ms;
    size_t count;
    const pat__address *const address = candidate_at(cluster, cluster->candidate, &count);
    if (count == 1) /* It need not leave time for others. */
        cluster->budget_ms = timeout_ms;
    else if (cluster->budget_ms == 0)
        cluster->budget_ms = pat__min(FIRST_BUDGET_MS, timeout_ms / 3 + 1);
    if (cluster->connection) {
        ask(cluster);
        return;
    }
    cluster->connection = pat__connection_new(reactor_of(cluster), address, PAT__TO_SERVER,
                                              cluster->budget_ms, &events, cluster);
    if (!cluster->connection) {
        pat__out_of_memory(&cluster->failure);
        fail_round(cluster);
    }
}

static void begin_round(pat__cluster *cluster, int64_t now) {
    if (cluster->rounds >= ROUNDS_PER_CANDIDATE)
        next_candidate(cluster);
    skip_those_down(cluster);
    if (cluster->connection) /* It may have been closed while nobody was watching. */
        pat__connection_poll(cluster->connection);
    pat__timer_stop(&cluster->timer);
    cluster->topology->refresh_wanted = false;
    cluster->is_asking = true;
    cluster->began_ms = now;
    cluster->tried = 0;
    pat__error_clear(&cluster->failure);
    try_candidate(cluster);
}

void pat__cluster_flush(pat__cluster *cluster) {
    const pat__topology *const topology = cluster->topology;
    pat__reactor *const reactor = reactor_of(cluster);
    const bool is_wanted = topology->refresh_wanted || !pat__list_empty(&topology->breaker.held);
    if (!cluster->is_asking && cluster->connection &&
        pat__connection_has_old_credentials(cluster->connection)) {
        pat__connection_close(cluster->connection);
        cluster->connection = NULL;
    }
    if (!cluster->is_asking && is_wanted) {
        const int64_t due_ms = topology->breaker.consec_failures > 0
                                   ? topology->breaker.next_retry_ms
                                   : cluster->began_ms + PAUSE_MS;
        if (reactor->now_ms >= due_ms)
            begin_round(cluster, reactor->now_ms);
        else
            pat__timer_start(&reactor->timers, &cluster->timer, due_ms, NULL);
    }
    reactor->has_background_work |= cluster->is_asking;
}
