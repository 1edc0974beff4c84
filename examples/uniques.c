/* Counts a page's visitors by day, and stores the week. */
#include <inttypes.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_uniques_options daily = {.name = "example:visitors", .period = PAT_DAILY},
                              weekly = {.name = "example:visitors", .period = PAT_WEEKLY};
    const pat_str page = pat_cstr("/home"),
                  visitors[] = {pat_cstr("ada"), pat_cstr("bob"), pat_cstr("ada")};

    pat_error err;
    int64_t month, week;
    pat_uniques *days = pat_uniques_new(&daily, &err);
    pat_uniques *weeks = days ? pat_uniques_new(&weekly, &err) : NULL;
    pat_client *db = weeks ? pat_client_new(&server, &err) : NULL;
    const bool ok = db && pat_run(db, pat_uniques_add(days, page, visitors, 3), &err) == PAT_OK &&
                    pat_run(db, pat_uniques_count(days, page, 30, &month), &err) == PAT_OK &&
                    pat_run(db, pat_uniques_merge(weeks, days, page, &week), &err) == PAT_OK;
    if (ok)
        printf("%" PRId64 " visitors in 30 days, %" PRId64 " this week\n", month, week);
    else
        fprintf(stderr, "%s\n", err.message);
    pat_client_free(db);
    pat_uniques_free(weeks);
    pat_uniques_free(days);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
