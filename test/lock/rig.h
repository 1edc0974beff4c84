/* Short forms for the tests of leases. Handles last until the test ends. */
#ifndef LOCK_RIG_H
#define LOCK_RIG_H

#include "support/test.h"

const pat_locks *locks_of(int64_t lease_ms);
const pat_semaphore *semaphore_of(int64_t permits, int64_t lease_ms);

/* The teardown of a file that uses the deployment. */
void free_handles(void);

/* On the resource "door". */
pat_lease acquire(pat_client *client, const pat_locks *locks, int64_t wait_ms);
bool release(pat_client *client, const pat_locks *locks, const pat_lease *lease);

/* A server of the test's own, a client of it, and one through a proxy. */
extern server *redis;
extern proxy *wire;
extern pat_client *direct, *proxied;
void own_server_setup(void);
void own_server_teardown(void);

#endif
