/* A guest fills a cart, logs in and keeps it, comes back with the cookie, and logs out everywhere.
 */
#include <patterns.h>
#include <stdio.h>
#include <stdlib.h>

static pat_error err;

static void need(bool success) {
    if (!success) {
        fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void run(pat_client *db, pat_op op) {
    need(pat_run(db, op, &err) == PAT_OK);
}

int main(void) {
    pat_client *db = pat_client_new(&(pat_client_options){.url = getenv("REDIS_URL")}, &err);
    need(db != NULL);
    pat_sessions *store = pat_sessions_new(&(pat_sessions_options){.name = "example:login"}, &err);
    need(store != NULL);

    pat_session guest, member, seen;
    run(db, pat_session_create(store, pat_cstr(""), NULL, 0, &guest));
    run(db, pat_session_add(store, guest.id, pat_cstr("apples"), 3, NULL));
    run(db, pat_session_login(store, guest.id, pat_cstr("ada"), NULL, 0, &member));

    char header[256];
    need(pat_cookie_set(NULL, member.id, header, sizeof header, &err) == PAT_OK);
    printf("Set-Cookie: %s\n", header);

    /* What the browser sends with its next request. */
    snprintf(header, sizeof header, "theme=dark; __Host-session=%s", member.id.ptr);
    run(db, pat_session_touch(store, pat_cookie_session_id(NULL, pat_cstr(header)), &seen));
    const pat_str apples = pat_session_field(&seen, "apples");
    if (apples.ptr)
        printf("%s has %s apples\n", seen.user.ptr, apples.ptr);

    int64_t ended;
    run(db, pat_session_destroy_user(store, pat_cstr("ada"), pat_cstr(""), &ended));
    printf("sessions ended: %lld\n", (long long)ended);

    pat_session_clear(&seen);
    pat_session_clear(&member);
    pat_session_clear(&guest);
    pat_sessions_free(store);
    pat_client_free(db);
    return EXIT_SUCCESS;
}
