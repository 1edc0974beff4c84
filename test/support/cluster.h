/* cluster - a Redis Cluster of private servers: three primaries, with or without a replica each.
 *
 * No replica is promoted unless it is told to, so a loaded machine cannot rearrange it. Each call
 * returns once all answering nodes agree on its effect. Needs server.c and base.c, not Check. */
#ifndef SUPPORT_CLUSTER_H
#define SUPPORT_CLUSTER_H

#include "server.h"

#include <patterns/core.h>

enum { CLUSTER_PRIMARIES = 3, CLUSTER_NODES = 6, CLUSTER_SLOTS = 16384 };

/* At first the primaries come first, in the order of their slots, and then their replicas. */
typedef struct {
    server *nodes[CLUSTER_NODES];
    size_t count;
} cluster;

/* Starts CLUSTER_PRIMARIES or CLUSTER_NODES servers. options, for each, may be NULL. It takes two
 * seconds, for which a new primary refuses work. */
cluster cluster_start(size_t count, const server_options *options);

/* The cluster that these running servers form. It borrows them. */
cluster cluster_of(server *const *nodes, size_t count);

/* Frees the servers of cluster_start(). */
void cluster_free(cluster *c);

/* Waits until all answering nodes serve, with the same slot map. */
void cluster_await_agreement(const cluster *c);

int cluster_slot(const cluster *c, pat_str key);
server *cluster_owner(const cluster *c, int slot);

/* A primary that does not own slot. */
server *cluster_stranger(const cluster *c, int slot);

/* The running replica of primary, or NULL. */
server *cluster_replica(const cluster *c, const server *primary);

/* A slot on its way from one primary to another. */
typedef struct {
    int slot;
    server *from, *to;
} migration;

/* Marks slot as migrating and moves no key: its owner answers ASK for the keys that it lacks. */
migration migration_begin(const cluster *c, int slot, server *to);
void migration_move_key(const migration *m, pat_str key);

/* Moves the remaining keys and hands the slot over. */
void migration_finish(const cluster *c, const migration *m);

/* All of that at once. */
void cluster_migrate(const cluster *c, int slot, server *to);

/* Promotes the replica of former and returns it. If former runs, no write is lost, and it becomes
 * the replica. */
server *cluster_fail_over(const cluster *c, const server *former);

/* Freezes former, and lets the cluster notice and elect its replica, which takes about four
 * seconds. Returns the new primary at the moment of its promotion, before all nodes know of it. */
server *cluster_elect(const cluster *c, server *former);

/* Thaws the former primary, and waits until it has become the replica of successor. */
void cluster_rejoin(const cluster *c, server *former, const server *successor);

#endif
