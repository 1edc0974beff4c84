/* A user's program, in the C99 that is also C++. It calls libuv and hiredis itself, as the public
 * headers invite it to, with no flags but those of libpatterns. */
#include <hiredis/hiredis.h>
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static pat_client_options client_options;
static pat_ratelimit_options limit_options;

int main(void) {
    client_options.url = getenv("REDIS_URL");
    client_options.timeout_ms = 60000;
    limit_options.name = "install";
    limit_options.algorithm = PAT_FIXED_WINDOW;
    limit_options.limit = 1000;
    limit_options.window_ms = 60000;

    pat_client *db = pat_client_new(&client_options, NULL);
    pat_ratelimit *api = pat_ratelimit_new(&limit_options, NULL);
    const pat_str echo[] = {pat_cstr("ECHO"), pat_cstr("hello")};
    pat_verdict verdict;
    redisReply *reply;
    pat_op ops[] = {
        ratelimit_check(api, pat_cstr("ada"), 1, &verdict),
        pat_command(PAT_READS, echo, 2, &reply),
    };
    pat_error errs[2];
    if (pat_run_all(db, ops, 2, errs) == PAT_OK && uv_version() > 0)
        printf("%s %s %s\n", pat_version(), verdict.allowed ? "allowed" : "denied", reply->str);
    else
        printf("%s %s\n", errs[0].message, errs[1].message);

    freeReplyObject(reply);
    pat_ratelimit_free(api);
    pat_client_free(db);
    return 0;
}
