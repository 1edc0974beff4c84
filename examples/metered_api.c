/* Sells a model's tokens by the billing month: it reserves an estimate, and settles the real cost.
 */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

enum { ESTIMATE = 400 };

typedef struct {
    const char *id;
    int64_t subscribed_ms, tokens_a_month;
} customer;

static pat_status serve(pat_client *db, pat_fallback *fallback, const customer *who,
                        int64_t tokens_used, pat_error *err) {
    /* A handle takes no I/O to make, so each request has one with its customer's plan. */
    const pat_ratelimit_options plan = {.name = "example:tokens",
                                        .algorithm = PAT_FIXED_WINDOW,
                                        .limit = who->tokens_a_month,
                                        .period = PAT_MONTHLY,
                                        .anchor_ms = who->subscribed_ms,
                                        .fallback = fallback,
                                        .fallback_limit = who->tokens_a_month / 2};
    pat_ratelimit *quota = pat_ratelimit_new(&plan, err);
    if (!quota)
        return err->status;

    const pat_str id = pat_cstr(who->id);
    pat_verdict reserved, standing;
    pat_status status = pat_run(db, pat_ratelimit_check(quota, id, ESTIMATE, &reserved), err);
    if (status == PAT_OK && !reserved.allowed) {
        printf("429, the quota renews in %" PRId64 " hours\n", reserved.retry_after_ms / 3600000);
    } else if (status == PAT_OK) {
        /* The model would run here. */
        status =
            pat_run(db, pat_ratelimit_settle(quota, id, &reserved, tokens_used, &standing), err);
        if (status == PAT_OK)
            printf("200, %" PRId64 " tokens used and %" PRId64 " left\n", tokens_used,
                   standing.remaining);
    }
    pat_ratelimit_free(quota);
    return status;
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const customer ada = {"ada", INT64_C(1706605200000) /* 30 January 2024, 09:00 UTC */, 1000};
    const int64_t tokens_used[] = {150, 300, 900, 100};

    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_fallback *fallback = db ? pat_fallback_new(0, &err) : NULL;
    bool ok = fallback != NULL;
    for (size_t i = 0; ok && i < sizeof tokens_used / sizeof *tokens_used; i++)
        ok = serve(db, fallback, &ada, tokens_used[i], &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);

    pat_fallback_free(fallback);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
