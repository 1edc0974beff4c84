#include "catalogue.h"

HANDLE_TYPE(pat_locks)
HANDLE_TYPE(pat_semaphore)

static const pat_locks *locks;
static const pat_semaphore *pool;
static pat_lease lock, permit;
static bool is_contended;

static void open_handles(size_t variant) {
    is_contended = variant == 1;
    locks = HANDLE(pat_locks, &(pat_locks_options){.name = "locks"});
    pool = HANDLE(pat_semaphore, &(pat_semaphore_options){.name = "pool", .permits = 1});
}

/* Somebody has waited for the lock, and a permit of the free semaphore has expired. */
static void make_contended(void) {
    const pat_str zadd[] = {S("ZADD"), S("pool:permits{:free}"), S("1"), S("crashed")};
    const pat_str expire[] = {S("EXPIRE"), zadd[1], S("60")};
    pat_lease denied;
    store(pat_lock_acquire(locks, S("taken"), 2, &denied));
    store(pat_command(PAT_WRITES, zadd, COUNT_OF(zadd), NULL));
    store(pat_command(PAT_WRITES, expire, COUNT_OF(expire), NULL));
}

static void fill(void) {
    store(pat_lock_acquire(locks, S("taken"), 0, &lock));
    store(pat_semaphore_acquire(pool, S("taken"), 0, &permit));
    if (is_contended)
        make_contended();
}

static pat_lease *copy(pat_lease *out, const pat_lease *lease) {
    return out ? memcpy(out, lease, sizeof *lease) : NULL;
}

STAGE(2, open_handles, fill)

OPERATION(a_lease, pat_lock_acquire(locks, S("free"), 0, out))
OPERATION(a_lease, pat_lock_acquire(locks, S("taken"), 2, out))
OPERATION(a_lease_in_place, pat_lock_extend(locks, S("taken"), copy(out, &lock)))
OPERATION(a_flag, pat_lock_release(locks, S("taken"), &lock, out))
OPERATION(a_lease, pat_semaphore_acquire(pool, S("free"), 0, out))
OPERATION(a_lease, pat_semaphore_acquire(pool, S("taken"), 2, out))
OPERATION(a_lease_in_place, pat_semaphore_extend(pool, S("taken"), copy(out, &permit)))
OPERATION(a_flag, pat_semaphore_release(pool, S("taken"), &permit, out))
OPERATION(a_number, pat_semaphore_count(pool, S("taken"), out))
