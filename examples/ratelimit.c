/* Holds each user to 3 requests a minute and the whole site to 1,000, and prints the HTTP answers.
 */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

static pat_status answer(pat_client *db, const pat_charge charges[2], pat_error *err) {
    pat_verdicts verdicts;
    pat_headers headers;
    char buffer[512];
    if (pat_run(db, pat_ratelimit_check_all(charges, 2, &verdicts), err) != PAT_OK ||
        pat_ratelimit_headers_all(charges, &verdicts, PAT_HEADERS_DRAFT_10, buffer, sizeof buffer,
                                  &headers, err) != PAT_OK)
        return err->status;

    puts(verdicts.allowed ? "200 OK" : "429 Too Many Requests");
    for (size_t i = 0; i < headers.count; i++)
        printf("  %s: %s\n", headers.fields[i].name.ptr, headers.fields[i].value.ptr);
    return PAT_OK;
}

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    /* One group lets limits with different subjects be checked together. */
    const pat_ratelimit_options per_user = {.name = "example:user",
                                            .policy = "user",
                                            .group = "example",
                                            .algorithm = PAT_SLIDING_WINDOW,
                                            .limit = 3,
                                            .window_ms = 60000};
    const pat_ratelimit_options site_wide = {.name = "example:site",
                                             .policy = "site",
                                             .group = "example",
                                             .algorithm = PAT_TOKEN_BUCKET,
                                             .limit = 1000,
                                             .window_ms = 60000};

    pat_error err;
    pat_client *db = pat_client_new(&server, &err);
    pat_ratelimit *user = db ? pat_ratelimit_new(&per_user, &err) : NULL;
    pat_ratelimit *site = user ? pat_ratelimit_new(&site_wide, &err) : NULL;

    const pat_charge charges[] = {{user, pat_cstr("ada"), 1}, {site, pat_cstr("all"), 1}};
    bool ok = site != NULL;
    for (int request = 0; ok && request < 4; request++)
        ok = answer(db, charges, &err) == PAT_OK;
    if (!ok)
        fprintf(stderr, "%s\n", err.message);

    pat_ratelimit_free(site);
    pat_ratelimit_free(user);
    pat_client_free(db);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
