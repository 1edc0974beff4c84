/* lock - leases on a resource, for one holder at a time.
 *
 * A lock is a lease: it ends by itself, so a crashed holder blocks nobody for long, and a paused
 * one may still believe that it holds it. Give the fence to whatever the lock protects, and have
 * that refuse a fence smaller than one it has seen. Locks are neither reentrant nor fair. */
#ifndef PATTERNS_LOCK_H
#define PATTERNS_LOCK_H

#include "core.h"

PAT_BEGIN_DECLS

/* A family of locks, one for each resource. Handles with equal names exclude each other, or with a
 * key_template those whose keys are equal. A NULL resource is the empty one. */
typedef struct {
    const char *name;
    int64_t lease_ms; /* At least 10. Default 30 seconds. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* Shares keys such as "lock:<subject>" with other programs. Whatever they keep there
             * counts as held, and is left alone. name then only starts the keys of the fence
             * counters, and defaults to "libpatterns". */
            const char *key_template;
            uint64_t unused[14];
        };
    };
} pat_locks_options;

/* A grant of a lock or a permit. It owns no memory and may be copied. */
typedef struct {
    bool held;
    int64_t fence;    /* Larger with every grant of this resource. 0 from Redlock and semaphores. */
    int64_t valid_ms; /* How long it is safe to act, counted from completion. */
    char owner[40];   /* Set even when the acquire is in doubt, so that it can be released. */
    int64_t valid_until_ms; /* The same on this machine's monotonic clock. */
    uint64_t reserved[6];
} pat_lease;

typedef struct pat_locks pat_locks;

/* Makes a family of locks. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_locks *pat_locks_new(const pat_locks_options *options, pat_error *err);

/* Frees the handle, and releases nothing. NULL is ignored. */
void pat_locks_free(pat_locks *locks);

/* How much longer it is safe to act on lease, without asking the server. 0 if it is NULL. It does
 * not know of a release. */
int64_t pat_lease_left_ms(const pat_lease *lease);

/* Takes the lock, waiting up to wait_ms (at most PAT_MAX_DURATION_MS) for its holder to release it
 * or expire. "Held by another" is PAT_OK with held false; so is a grant that arrived too late to
 * use. */
PAT_MUST_USE pat_op pat_lock_acquire(const pat_locks *locks, pat_str resource, int64_t wait_ms,
                                     pat_lease *out);

/* Starts the lease again, unless it has ended. Updates held and the validity in place; owner and
 * fence stay. After a failure they tell what is left of the earlier lease. */
PAT_MUST_USE pat_op pat_lock_extend(const pat_locks *locks, pat_str resource, pat_lease *lease);

/* Frees the lock if lease still holds it, and otherwise changes nothing. It is never sent twice,
 * so was_held is exact. */
PAT_MUST_USE pat_op pat_lock_release(const pat_locks *locks, pat_str resource,
                                     const pat_lease *lease, bool *was_held);

PAT_END_DECLS
#endif
