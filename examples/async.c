/* Checks a rate limit from a libuv loop. All five checks leave in one write. */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

enum { REQUESTS = 5 };

typedef struct {
    int number;
    bool answered;
    pat_verdict verdict; /* Must live until the callback. */
} request;

static void on_checked(const pat_error *outcome, void *arg) {
    request *req = arg;
    req->answered = outcome->status == PAT_OK;
    if (req->answered)
        printf("request %d: %s\n", req->number, req->verdict.allowed ? "allowed" : "denied");
    else
        fprintf(stderr, "request %d: %s\n", req->number, outcome->message);
}

int main(void) {
    uv_loop_t *loop = uv_default_loop();
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_ratelimit_options three_a_minute = {
        .name = "example:async", .algorithm = PAT_FIXED_WINDOW, .limit = 3, .window_ms = 60000};

    pat_error err;
    pat_ratelimit *api = pat_ratelimit_new(&three_a_minute, &err);
    pat_async *db = api ? pat_async_new(loop, &server, &err) : NULL;
    if (!db) {
        fprintf(stderr, "%s\n", err.message);
        pat_ratelimit_free(api);
        return EXIT_FAILURE;
    }

    request requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        request *req = &requests[i];
        *req = (request){.number = i + 1};
        if (!pat_start(db, pat_ratelimit_check(api, pat_cstr("ada"), 1, &req->verdict), on_checked,
                       req))
            fprintf(stderr, "request %d: out of memory\n", req->number);
    }
    uv_run(loop, UV_RUN_DEFAULT); /* Returns when the client has no more work. */

    pat_async_close(db, NULL, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    pat_ratelimit_free(api);

    for (int i = 0; i < REQUESTS; i++)
        if (!requests[i].answered)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
