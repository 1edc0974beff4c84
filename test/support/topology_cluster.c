/* Three primaries with a replica each, found from the plain URL of one of them. */
#include "cluster.h"
#include "topology.h"

static void start(deployment *d) {
    const cluster c = cluster_start(CLUSTER_NODES, NULL);
    for (size_t i = 0; i < c.count; i++)
        d->servers[d->server_count++] = c.nodes[i];
    d->options.url = c.nodes[0]->url;
}

static server *owner(const deployment *d, pat_str key) {
    const cluster c = cluster_of(d->servers, d->server_count);
    return cluster_owner(&c, cluster_slot(&c, key));
}

TOPOLOGY(cluster, .start = start, .owner = owner)
