#include "catalogue.h"

HANDLE_TYPE(pat_sessions)

#define IMPORTING .name = "web", .import_template = "old:<subject>", .import_user_field = "user"

static const pat_sessions_options variants[] = {
    {IMPORTING, .max_per_user = 2}, {IMPORTING, .strict_logout = true, .grace_ms = 3600000}};

/* Old cookies: one that is new to the store, one that it has imported, and one in its grace. */
#define UNSEEN "0000000000000000"
#define IMPORTED "1111111111111111"
#define RETIRED "2222222222222222"

static const pat_sessions *importing;
static const pat_field role = {{"role", 4}, {"none", 4}};

static void open_handles(size_t variant) {
    importing = HANDLE(pat_sessions, &variants[variant]);
}

static void fill(void) {
    static const char *const keys[] = {"old:" UNSEEN, "old:" IMPORTED, "old:" RETIRED};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const pat_str hset[] = {S("HSET"), pat_cstr(keys[i]), S("user"), S("ann"), S("n"), S("1")};
        store(pat_command(PAT_WRITES, hset, COUNT_OF(hset), NULL));
    }
    store(pat_session_peek(importing, S(IMPORTED), NULL));
    store(pat_session_touch(importing, S(RETIRED), NULL));
    store(pat_session_set_user(importing, S("ann"), &role, 1, NULL));
}

STAGE(COUNT_OF(variants), open_handles, fill)

OPERATION(a_session, pat_session_touch(importing, S(UNSEEN), out))
OPERATION(a_session, pat_session_peek(importing, S(RETIRED), out))
OPERATION(a_session, pat_session_login(importing, S(IMPORTED), S("ann"), NULL, 0, out))
OPERATION(a_flag, pat_session_destroy(importing, S(UNSEEN), out))
OPERATION(a_flag, pat_session_destroy(importing, S(IMPORTED), out))
OPERATION(a_flag, pat_session_set(importing, S(UNSEEN), &role, 1, out))
OPERATION(a_number, pat_session_destroy_user(importing, S("ann"), S(IMPORTED), out))
OPERATION(a_number, pat_session_set_user(importing, S("ann"), &role, 1, out))
