/* Finding a cluster's slot map. A round asks one candidate after another, over a connection of its
 * own, until one gives a map. */
#ifndef PAT__CLUSTER_H
#define PAT__CLUSTER_H

#include "engine/routing/topology.h"

/* Zeroed apart from topology, it is ready. */
typedef struct {
    pat__topology *topology;
    pat__connection *connection; /* Kept between rounds. */
    size_t candidate, tried;
    unsigned rounds;   /* Those that this candidate has answered. */
    int64_t budget_ms; /* For each candidate. It grows while none answers in time. */
    int64_t began_ms;
    bool is_asking;
    pat_error failure; /* The most telling one of this round. */
    pat__timer timer;
} pat__cluster;

/* Call it in each turn. It begins a round if one is wanted. */
void pat__cluster_flush(pat__cluster *cluster);

void pat__cluster_close(pat__cluster *cluster);

#endif
