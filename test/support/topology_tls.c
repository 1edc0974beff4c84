/* One server behind TLS, whose certificate is verified. */
#include "certificate.h"
#include "topology.h"

static void start(deployment *d) {
    const certificate authority = authority_new();
    const certificate own = certificate_issue(&authority, LOOPBACK_NAMES);
    const server_options options = {.tls = true, .config = tls_config(&authority, &own)};
    d->options.url = deployment_add(d, &options)->url;
    d->options.tls_ca_file = authority.file;
}

TOPOLOGY(tls, .start = start)
