/* One server, over TCP. */
#include "topology.h"

static void start(deployment *d) {
    d->options.url = deployment_add(d, NULL)->url;
}

TOPOLOGY(single, .start = start)
