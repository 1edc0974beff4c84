/* semaphore - leases on a subject, for up to n holders at a time.
 *
 * It bounds the jobs that use a resource, or the requests that one user has in flight. A permit is
 * a lease, as a lock is, so a crashed holder's comes back. It has no fence. */
#ifndef PATTERNS_SEMAPHORE_H
#define PATTERNS_SEMAPHORE_H

#include "lock.h"

PAT_BEGIN_DECLS

/* A family of semaphores, one for each subject. Handles with equal names count the same holders. */
typedef struct {
    const char *name;
    int64_t permits;  /* For each subject, at least 1. */
    int64_t lease_ms; /* At least 10. Default 30 seconds. */
    uint64_t reserved[16];
} pat_semaphore_options;

typedef struct pat_semaphore pat_semaphore;

/* Makes a family of semaphores. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_semaphore *pat_semaphore_new(const pat_semaphore_options *options, pat_error *err);

/* Frees the handle, and releases nothing. NULL is ignored. */
void pat_semaphore_free(pat_semaphore *semaphore);

/* Takes a permit, waiting up to wait_ms for one. "None free" is PAT_OK with held false. */
PAT_MUST_USE pat_op pat_semaphore_acquire(const pat_semaphore *semaphore, pat_str subject,
                                          int64_t wait_ms, pat_lease *out);

/* Starts the lease again, as pat_lock_extend() does. */
PAT_MUST_USE pat_op pat_semaphore_extend(const pat_semaphore *semaphore, pat_str subject,
                                         pat_lease *lease);

/* Returns the permit if lease still holds it, and otherwise changes nothing. */
PAT_MUST_USE pat_op pat_semaphore_release(const pat_semaphore *semaphore, pat_str subject,
                                          const pat_lease *lease, bool *was_held);

/* Counts the permits that are held now. */
PAT_MUST_USE pat_op pat_semaphore_count(const pat_semaphore *semaphore, pat_str subject,
                                        int64_t *held);

PAT_END_DECLS
#endif
