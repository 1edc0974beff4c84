/* A primary and its replica, found through three sentinels. */
#include "replication.h"
#include "topology.h"

enum { SENTINELS = 3 };

static void start(deployment *d) {
    const server *primary = deployment_add(d, NULL);
    d->servers[d->server_count++] = replica_start(primary, NULL);
    const char *addresses = "";
    for (int i = 0; i < SENTINELS; i++) {
        server *sentinel = sentinel_start(primary, NULL);
        d->servers[d->server_count++] = sentinel;
        addresses = text("%s%s%s", addresses, i > 0 ? "," : "", sentinel->address);
    }
    d->options.url = text("redis+sentinel://%s/" SERVICE, addresses);
}

TOPOLOGY(sentinel, .start = start)
