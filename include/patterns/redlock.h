/* redlock - a lock that is held on a majority of independent servers.
 *
 * It survives the loss of a minority of them, whereas a lock on one primary may be granted twice
 * after a failover. It relies on clocks as any lease does, and has no fence. These functions block,
 * ask all servers in parallel, and may be called by any number of threads. A call from the on_event
 * of one of the clients opens connections of its own. */
#ifndef PATTERNS_REDLOCK_H
#define PATTERNS_REDLOCK_H

#include "client.h"
#include "lock.h"

PAT_BEGIN_DECLS

/* The most servers of one Redlock. */
#define PAT_MAX_REDLOCK_SERVERS 15

/* A family of locks, one for each resource. */
typedef struct {
    const char *name;
    pat_client *const *servers; /* The array is copied; the clients must outlive the Redlock. */
    size_t server_count;        /* Usually 3 or 5. */
    int64_t lease_ms;           /* At least 10. Default 30 seconds. */
    int64_t timeout_ms; /* For each server's answer. Default: a tenth of the lease, but from 100 ms
                           to a second. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            const char *key_template; /* As in pat_locks_options. */
            uint64_t unused[14];
        };
    };
} pat_redlock_options;

typedef struct pat_redlock pat_redlock;

/* Makes a Redlock. When first used it opens one connection to each server, which all threads and
 * all Redlocks over the same clients share. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_redlock *pat_redlock_new(const pat_redlock_options *options, pat_error *err);

/* Frees it, and closes the connections unless another Redlock shares them. No thread may be using
 * it. NULL is ignored. */
void pat_redlock_free(pat_redlock *redlock);

/* Takes the lock, waiting up to wait_ms. Threads that wait for one lock over the same clients get
 * it in order of arrival. "Held by another" is PAT_OK with held false; "no quorum", when no
 * majority answered, is PAT_EUNAVAILABLE. An attempt that fails is released everywhere.
 * Interrupting any of the clients ends the wait with PAT_ECANCELED. */
PAT_MUST_USE pat_status pat_redlock_acquire(pat_redlock *redlock, pat_str resource, int64_t wait_ms,
                                            pat_lease *out, pat_error *err);

/* Starts the lease again, and updates held and valid_ms. If a majority agree, it also takes the
 * lock on the servers where it is free. If too few servers answer to tell, it is
 * PAT_EUNAVAILABLE, and the two say what is left of the earlier lease. */
PAT_MUST_USE pat_status pat_redlock_extend(pat_redlock *redlock, pat_str resource, pat_lease *lease,
                                           pat_error *err);

/* Releases on every server. was_held, which may be NULL, tells whether a majority still had the
 * lease. If no majority answers it is PAT_EINDOUBT, and the lease ends by itself. */
PAT_MUST_USE pat_status pat_redlock_release(pat_redlock *redlock, pat_str resource,
                                            const pat_lease *lease, bool *was_held, pat_error *err);

PAT_END_DECLS
#endif
