/* keeper - renews a lease in the background, and reports its loss.
 *
 * It renews after a third of the lease, and keeps trying through an outage. It reports loss when
 * the server says so, or else by this machine's monotonic clock, a tenth of the lease before a
 * rival can acquire. */
#ifndef PATTERNS_KEEPER_H
#define PATTERNS_KEEPER_H

#include "async.h"
#include "semaphore.h"

PAT_BEGIN_DECLS

/* What to keep. All of it is copied, and the handle may be freed. */
typedef struct {
    const pat_locks *locks; /* Give this or semaphore. */
    const pat_semaphore *semaphore;
    pat_str resource;
    const pat_lease *lease; /* Held. It stays good for the release. */
    /* Runs at most once, and renewals end. why has PAT_OK if the server said that the lease had
     * ended, else the status of the last failure; it always has a message. May be NULL. */
    void (*on_lost)(const pat_error *why, void *arg);
    void *arg;
    uint64_t reserved[16];
} pat_keeper_options;

typedef struct pat_keeper pat_keeper;

/* Keeps a lease on client's loop, which stays alive meanwhile. Closing the client loses the lease.
 * Returns NULL with PAT_EINVAL, PAT_ENOMEM or PAT_ECANCELED. */
pat_keeper *pat_keeper_start(pat_async *client, const pat_keeper_options *options, pat_error *err);

/* Keeps a lease for a blocking program, on a thread and a connection of its own, with client's
 * options. on_lost runs on that thread. pat_client_interrupt() does not end it, and a forked child
 * must not touch it. Returns NULL with PAT_EINVAL, PAT_ENOMEM or PAT_EUNAVAILABLE. */
pat_keeper *pat_keeper_start_thread(pat_client *client, const pat_keeper_options *options,
                                    pat_error *err);

/* Whether the lease is still safe, by the clock, even if the keeper has been held up. Any thread
 * may ask. Once false, it stays false. */
bool pat_keeper_held(pat_keeper *keeper);

/* Ends the renewals and frees the keeper; call it after a loss too. It does not release. on_lost
 * may call it, and does not run afterwards. With a thread, it waits for a renewal that is in
 * flight. NULL is ignored. */
void pat_keeper_stop(pat_keeper *keeper);

PAT_END_DECLS
#endif
