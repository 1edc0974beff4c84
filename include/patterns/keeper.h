/* keeper - renews a lease in the background, and reports its loss.
 *
 * It renews after a third of the lease, and keeps trying through an outage. It reports a loss when
 * the server says that the lease has ended. If the server cannot be reached, it does so by this
 * machine's monotonic clock, a tenth of the lease before anyone else can acquire. */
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
    const pat_lease *lease; /* Must be held. Use the same one to release. */
    /* May be NULL. Runs at most once, after renewals have ended. why always has a message. Its
     * status is PAT_OK if the server said that the lease had ended, else that of the last failure.
     */
    void (*on_lost)(const pat_error *why, void *arg);
    void *arg;
    uint64_t reserved[16];
} pat_keeper_options;

typedef struct pat_keeper pat_keeper;

/* Keeps a lease on client's loop, which stays alive meanwhile. Closing the client loses the lease.
 * Returns NULL with PAT_EINVAL, PAT_ENOMEM or PAT_ECANCELED. */
pat_keeper *pat_keeper_start(pat_async *client, const pat_keeper_options *options, pat_error *err);

/* Keeps a lease for a blocking program. All such keepers of a client share one thread and one
 * connection to each server, which last from the first start to the last stop. on_lost runs on a
 * thread of its own, and may block. pat_client_interrupt() and pat_client_free() do not end a
 * keeper. A forked child does not inherit it, and may start its own. Returns NULL with PAT_EINVAL,
 * PAT_ENOMEM or PAT_EUNAVAILABLE. */
pat_keeper *pat_keeper_start_thread(pat_client *client, const pat_keeper_options *options,
                                    pat_error *err);

/* Whether the lease is still safe, by the clock, even if renewals are late. Any thread may ask.
 * Once false, it stays false. */
bool pat_keeper_held(pat_keeper *keeper);

/* Ends the renewals and frees the keeper; call it after a loss too. It does not release. on_lost
 * may call it, and does not run afterwards. For a thread keeper, it waits for a renewal that is in
 * flight and for an on_lost that is running. The client's on_event may call it too, and then it
 * does not wait for on_lost. NULL is ignored. */
void pat_keeper_stop(pat_keeper *keeper);

PAT_END_DECLS
#endif
