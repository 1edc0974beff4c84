/* Processes contend for a lock while they are killed and paused. In the order of their fences, each
 * grant begins after the one before was released or stopped being valid. */
#include "process_pool.h"

enum { CONTENDERS = 3, LEASE_MS = 60, MAX_GRANTS = 1 << 20 };

typedef struct {
    int64_t fence, from_ms;
    _Atomic int64_t until_ms; /* 0 if its process died before writing it. */
} grant;

static struct {
    _Atomic size_t count;
    grant grants[MAX_GRANTS];
} * history;

static pat_locks *locks;
static process_pool *contenders;

static void contend(pat_client *client, rng *random) {
    pat_lease lease;
    if (pat_run(client, lock_acquire(locks, S("door"), SECOND_MS, &lease), NULL) != PAT_OK ||
        !lease.held || history->count >= MAX_GRANTS - CONTENDERS) {
        sleep_ms(2);
        return;
    }
    grant *mine = &history->grants[history->count++];
    mine->fence = lease.fence;
    mine->from_ms = now_ms();
    mine->until_ms = mine->from_ms + pat_lease_left_ms(&lease);
    sleep_ms(rng_between(random, 1, 6));
    if (rng_chance(random, 30) &&
        pat_run(client, lock_extend(locks, S("door"), &lease), NULL) == PAT_OK && lease.held) {
        const int64_t extended_ms = now_ms(), left_ms = pat_lease_left_ms(&lease);
        if (left_ms > 0)
            mine->until_ms = extended_ms + left_ms;
    }
    const int64_t done_ms = now_ms();
    if (done_ms < mine->until_ms)
        mine->until_ms = done_ms;
    if (pat_run(client, lock_release(locks, S("door"), &lease, NULL), NULL) == PAT_EINVAL)
        fatal("a lease could not be released");
}

static void keep_contending(const campaign *c, rng *random) {
    for (pat_client *client = MUST_MAKE(pat_client_new, &c->options);;)
        contend(client, random);
}

static void begin(const campaign *c) {
    locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "contenders", .lease_ms = LEASE_MS});
    history = shared_memory(sizeof *history);
    contenders = pool_start(c, CONTENDERS, keep_contending);
}

static void disrupt(rng *random) {
    pool_disrupt(contenders, random, LEASE_MS + 10);
}

static int by_fence(const void *a, const void *b) {
    const int64_t left = ((const grant *)a)->fence, right = ((const grant *)b)->fence;
    return (left > right) - (left < right);
}

static void audit(const campaign *c) {
    WAIT_UNTIL(history->count > 20);
    pool_stop(contenders);
    const size_t count = history->count;
    const grant *previous = NULL;
    qsort(history->grants, count, sizeof(grant), by_fence);
    for (const grant *next = history->grants; next < history->grants + count; next++) {
        if (next->until_ms <= next->from_ms)
            continue;
        EXPECT(!previous || previous->fence < next->fence);
        EXPECT(!previous || previous->until_ms <= next->from_ms || c->data_lost);
        previous = next;
    }
    pat_locks_free(locks);
}

INVARIANT(.name = "locks", .begin = begin, .disrupt = disrupt, .audit = audit)
