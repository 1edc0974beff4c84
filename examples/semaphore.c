/* Lets one user have two requests in flight, and refuses a third until one has ended. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_semaphore_options options = {.name = "example:exports", .permits = 2};
    const pat_str user = pat_cstr("ada");
    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_semaphore *exports = db ? pat_semaphore_new(&options, &err) : NULL;

    pat_lease requests[4];
    bool ok = exports != NULL;
    for (int i = 0; ok && i < 4; i++) {
        ok = pat_run(db, pat_semaphore_acquire(exports, user, 0, &requests[i]), &err) == PAT_OK;
        printf("request %d: %s\n", i, requests[i].held ? "started" : "too many at once");
        if (ok && i == 2)
            ok = pat_run(db, pat_semaphore_release(exports, user, &requests[0], NULL), &err) ==
                 PAT_OK;
    }
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    pat_semaphore_free(exports);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
