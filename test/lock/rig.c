#include "rig.h"

server *redis;
proxy *wire;
pat_client *direct, *proxied;

static pat_locks *all_locks[8];
static pat_semaphore *semaphores[8];
static size_t lock_count, semaphore_total;

const pat_locks *locks_of(int64_t lease_ms) {
    const pat_locks_options options = {.name = "app", .lease_ms = lease_ms};
    return all_locks[lock_count++] = MUST_MAKE(pat_locks_new, &options);
}

const pat_semaphore *semaphore_of(int64_t permits, int64_t lease_ms) {
    const pat_semaphore_options options = {.name = "app", .permits = permits, .lease_ms = lease_ms};
    return semaphores[semaphore_total++] = MUST_MAKE(pat_semaphore_new, &options);
}

void free_handles(void) {
    while (lock_count > 0)
        pat_locks_free(all_locks[--lock_count]);
    while (semaphore_total > 0)
        pat_semaphore_free(semaphores[--semaphore_total]);
}

pat_lease acquire(pat_client *client, const pat_locks *locks, int64_t wait_ms) {
    pat_lease lease;
    RUN_OK(client, lock_acquire(locks, S("door"), wait_ms, &lease));
    return lease;
}

bool release(pat_client *client, const pat_locks *locks, const pat_lease *lease) {
    bool was_held;
    RUN_OK(client, lock_release(locks, S("door"), lease, &was_held));
    return was_held;
}

void own_server_setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    direct = MUST_MAKE(pat_client_new,
                       &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    proxied = MUST_MAKE(pat_client_new, &(pat_client_options){.url = proxy_url(wire)});
}

void own_server_teardown(void) {
    free_handles();
    pat_client_free(proxied);
    pat_client_free(direct);
    proxy_free(wire);
    server_free(redis);
}
