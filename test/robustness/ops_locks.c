#include "catalogue.h"

HANDLE_TYPE(pat_locks)
HANDLE_TYPE(pat_semaphore)

static const pat_locks *locks;
static const pat_semaphore *pool;
static pat_lease lock, permit;

static void open_handles(size_t variant) {
    (void)variant;
    locks = HANDLE(pat_locks, &(pat_locks_options){.name = "locks"});
    pool = HANDLE(pat_semaphore, &(pat_semaphore_options){.name = "pool", .permits = 1});
}

static void fill(void) {
    store(pat_lock_acquire(locks, S("taken"), 0, &lock));
    store(pat_semaphore_acquire(pool, S("taken"), 0, &permit));
}

static pat_lease *copy(pat_lease *out, const pat_lease *lease) {
    return out ? memcpy(out, lease, sizeof *lease) : NULL;
}

STAGE(1, open_handles, fill)

OPERATION(a_lease, pat_lock_acquire(locks, S("free"), 0, out))
OPERATION(a_lease, pat_lock_acquire(locks, S("taken"), 2, out))
OPERATION(a_lease_in_place, pat_lock_extend(locks, S("taken"), copy(out, &lock)))
OPERATION(a_flag, pat_lock_release(locks, S("taken"), &lock, out))
OPERATION(a_lease, pat_semaphore_acquire(pool, S("free"), 0, out))
OPERATION(a_lease, pat_semaphore_acquire(pool, S("taken"), 2, out))
OPERATION(a_lease_in_place, pat_semaphore_extend(pool, S("taken"), copy(out, &permit)))
OPERATION(a_flag, pat_semaphore_release(pool, S("taken"), &permit, out))
OPERATION(a_number, pat_semaphore_count(pool, S("taken"), out))
