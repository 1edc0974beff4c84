/* rig - what the cluster's tests stand on: the nodes, a client that keeps its events, a limiter. */
#ifndef CLUSTER_RIG_H
#define CLUSTER_RIG_H

#include "support/cluster.h"
#include "support/test.h"

extern cluster nodes;
extern pat_client *client; /* Has the first node's URL. Not yet connected. */

/* The fixture's cluster, which a test may reshard and must leave running. */
#define SHARED_CLUSTER TOPOLOGY_FIXTURE("cluster", borrow_cluster, rig_teardown)
void borrow_cluster(void);

/* For a test that breaks nodes, in a file with FIXTURE(NULL, rig_teardown). */
void own_cluster(const server_options *options);
void rig_teardown(void);

/* Replaces client. The defaults are the first node's URL and a timeout of PATIENCE_MS. */
void use_options(pat_client_options options);
pat_stats client_stats(void);

/* How often the client has reported this kind of event, and the addresses in the latest. */
typedef struct {
    int count;
    const char *address, *detail;
} sighting;

sighting seen(pat_event_kind kind);

/* A scripted write that can be fused, the slot of its key, and what the owner has charged. */
pat_op spend(const char *subject);
int slot_of(const char *subject);
int64_t spent(const char *subject);

/* The key that subject has on this node, or an empty string. */
pat_str key_on(const server *node, const char *subject);

/* A new subject whose key belongs to primary. */
const char *subject_on(const server *primary);

/* How many errors with this code a node has sent. */
int64_t refusals(const server *node, const char *code);

#endif
