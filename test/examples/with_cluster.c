/* Runs a shell command with CLUSTER_URL set to a private cluster: with_cluster COMMAND */
#include "support/cluster.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return EXIT_FAILURE;
    cluster nodes = cluster_start(CLUSTER_PRIMARIES, NULL);
    setenv("CLUSTER_URL", nodes.nodes[0]->url, 1);
    const int status = system(argv[1]); // NOLINT(cert-env33-c): that is its job.
    cluster_free(&nodes);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
