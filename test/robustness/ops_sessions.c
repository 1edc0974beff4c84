#include "catalogue.h"

#include <stdio.h>

HANDLE_TYPE(pat_sessions)

static const pat_sessions_options variants[] = {
    {.name = "web"},
    {.name = "web", .refresh_percent = PAT_OFF, .max_per_user = 3},
    {.name = "web",
     .refresh_percent = PAT_OFF,
     .max_per_user = 3,
     .keep_oldest = true,
     .rotate_ms = 1}};

static const pat_sessions *web;
static const pat_field fields[] = {{{"visits", 6}, {"1", 1}}, {{"flash", 5}, {"saved", 5}}};
static const pat_session_lifetime remembered = {.idle_ms = PAT_OFF, .absolute_ms = 86400000};
static char current[128], replaced[128], anonymous[128], handle[128];

static void open_handles(size_t variant) {
    web = HANDLE(pat_sessions, &variants[variant]);
}

static void keep(pat_op op, pat_session *session, char id[128]) {
    store(op);
    (void)snprintf(id, 128, "%s", session->id.ptr);
    (void)snprintf(handle, sizeof handle, "%s", session->handle.ptr);
    pat_session_clear(session);
}

static void fill(void) {
    pat_session made;
    keep(pat_session_create(web, S(""), fields, 2, &made), &made, anonymous);
    store(pat_session_create(web, S("ann"), NULL, 0, NULL));
    keep(pat_session_create(web, S("ann"), fields, 2, &made), &made, replaced);
    keep(pat_session_create(web, S("ann"), fields, 2, &made), &made, current);
    store(pat_session_rotate(web, pat_cstr(replaced), NULL));
}

STAGE(COUNT_OF(variants), open_handles, fill)

OPERATION(a_session, pat_session_create(web, S("ann"), fields, 2, out))
OPERATION(a_session, pat_session_create(web, S(""), NULL, 0, out))
OPERATION(a_session, pat_session_login(web, pat_cstr(anonymous), S("ann"), fields, 1, out))
OPERATION(a_session, pat_session_login(web, pat_cstr(replaced), S("bob"), NULL, 0, out))
OPERATION(a_session,
          pat_session_login_for(web, pat_cstr(current), S("ann"), fields, 1, &remembered, out))
OPERATION(a_session, pat_session_touch(web, pat_cstr(current), out))
OPERATION(a_session, pat_session_touch(web, pat_cstr(replaced), out))
OPERATION(a_session, pat_session_touch(web, S("no id"), out))
OPERATION(a_session, pat_session_peek(web, pat_cstr(current), out))
OPERATION(a_session, pat_session_rotate(web, pat_cstr(current), out))
OPERATION(a_flag, pat_session_destroy(web, pat_cstr(current), out))
OPERATION(a_flag, pat_session_destroy(web, pat_cstr(replaced), out))
OPERATION(a_flag, pat_session_set(web, pat_cstr(replaced), fields, 2, out))
OPERATION(a_flag, pat_session_remove(web, pat_cstr(current), &fields->name, 1, out))
OPERATION(a_sum, pat_session_add(web, pat_cstr(replaced), S("visits"), 2, out))
OPERATION(a_taking, pat_session_take(web, pat_cstr(replaced), S("flash"), out))
OPERATION(some_sessions, pat_session_list(web, S("ann"), out))
OPERATION(a_flag, pat_session_revoke(web, S("ann"), pat_cstr(handle), out))
OPERATION(a_number, pat_session_destroy_user(web, S("ann"), S(""), out))
OPERATION(a_number, pat_session_destroy_user(web, S("ann"), pat_cstr(replaced), out))
OPERATION(a_number, pat_session_set_user(web, S("ann"), fields, 2, out))
