/* Does a job under a lock that is renewed for as long as the job takes. */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

static pat_status send_invoices(pat_client *db, const pat_locks *locks, pat_error *err) {
    const pat_str resource = pat_cstr("invoices");
    pat_lease lease;
    if (pat_run(db, pat_lock_acquire(locks, resource, 5000, &lease), err) != PAT_OK)
        return err->status;
    if (!lease.held) {
        puts("another process is still at it");
        return PAT_OK;
    }

    const pat_keeper_options kept = {.locks = locks, .resource = resource, .lease = &lease};
    pat_keeper *keeper = pat_keeper_start_thread(db, &kept, err);
    /* Send the fence with each write, so that the store can refuse an earlier holder's. */
    for (int batch = 1; batch <= 3 && pat_keeper_held(keeper); batch++)
        printf("batch %d, under fence %" PRId64 "\n", batch, lease.fence);
    pat_keeper_stop(keeper);
    return keeper ? pat_run(db, pat_lock_release(locks, resource, &lease, NULL), err) : err->status;
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_locks_options options = {.name = "example:jobs", .lease_ms = 10000};
    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_locks *locks = db ? pat_locks_new(&options, &err) : NULL;
    const bool ok = locks && send_invoices(db, locks, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    pat_locks_free(locks);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
