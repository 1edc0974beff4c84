/* replication - replicas, and sentinels that watch them. Needs server.c and base.c, not Check. */
#ifndef SUPPORT_REPLICATION_H
#define SUPPORT_REPLICATION_H

#include "server.h"

/* The name under which sentinels know their primary. */
#define SERVICE "main"

/* Starts a replica, and waits until it confirms writes. options may be NULL. */
server *replica_start(const server *primary, const server_options *options);

/* Makes a primary the replica of another server, and keeps its clients' connections open. */
void server_demote(const server *former, const server *successor);

/* Makes primary and its replica change places, without losing a write. Connections stay open. */
void replication_swap(const server *primary, const server *replica);

/* Starts a sentinel, and waits until it could promote the primary's replica, if there is one. It
 * needs no other sentinel's vote. It marks a primary as down only after minutes, so a loaded
 * machine causes no failover. options may be NULL. */
server *sentinel_start(const server *primary, const server_options *options);

/* Whether sentinel gives out the address of s. */
bool sentinel_names(const server *sentinel, const server *s);

/* Orders a failover, and returns once sentinel names replica. The old primary is not told for
 * several seconds. */
void sentinel_fail_over(const server *sentinel, const server *replica);

#endif
