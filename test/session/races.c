/* Two operations on one session, with their round trips in every order. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

/* Bit n of a row says which operation takes the nth step. */
enum { STEPS = 6, ORDERS = 1 << STEPS };

static void interleave(int order, pat_op first, pat_op second) {
    for (int n = 0; n < STEPS; n++)
        step(order >> n & 1 ? first : second);
    finish(first);
    finish(second);
}

/* Gives each order a session of ann's, on which every touch renews. */
static void in_every_order(void (*race)(int order, pat_str id)) {
    use((pat_sessions_options){.refresh_percent = PAT_OFF, .max_per_user = 2});
    for (int order = 0; order < ORDERS; order++) {
        const pat_str id = log_in(S("ann"));
        pat_session_clear(&login);
        race(order, id);
        destroy_user(S("ann"), S(""));
    }
    destroy_user(S("bob"), S(""));
    EXPECT_INT(db_keys("login:sessions-of").count, 0);
    expect_every_key_to_expire();
}

#define RACE(name)                                  \
    static void race_##name(int order, pat_str id); \
    TEST(name) {                                    \
        in_every_order(race_##name);                \
    }                                               \
    static void race_##name(int order, pat_str id)

static void expect_logged_out(pat_str id) {
    EXPECT(!peek(id) && !peek(login.id));
    EXPECT_INT(list(S("ann")), 0);
}

RACE(a_renewal_does_not_undo_a_logout) {
    interleave(order, session_touch(store, id, &login), session_destroy(store, id, NULL));
    expect_logged_out(id);
}

RACE(a_rotation_does_not_escape_a_logout) {
    interleave(order, session_rotate(store, id, &login), session_destroy(store, id, NULL));
    expect_logged_out(id);
}

RACE(a_rotation_does_not_escape_logging_out_everywhere) {
    interleave(order, session_rotate(store, id, &login),
               session_destroy_user(store, S("ann"), S(""), NULL));
    expect_logged_out(id);
}

RACE(a_rotation_does_not_escape_being_revoked) {
    EXPECT(peek(id));
    interleave(order, session_rotate(store, id, &login),
               session_revoke(store, S("ann"), seen.handle, NULL));
    expect_logged_out(id);
}

RACE(a_rotation_does_not_escape_the_limit) {
    log_in(S("ann"));
    interleave(order, session_rotate(store, id, NULL),
               session_create(store, S("ann"), NULL, 0, NULL));
    EXPECT(!peek(id) && list(S("ann")) == 2);
}

RACE(a_rotation_does_not_escape_a_login) {
    interleave(order, session_rotate(store, id, &login),
               session_login(store, id, S("bob"), NULL, 0, NULL));
    expect_logged_out(id);
}

RACE(the_kept_session_may_rotate) {
    log_in(S("ann"));
    interleave(order, session_rotate(store, id, NULL),
               session_destroy_user(store, S("ann"), id, NULL));
    EXPECT(peek(id) && list(S("ann")) == 1);
}

RACE(a_list_shows_a_rotating_session_once) {
    pat_session_roster_clear(&roster);
    interleave(order, session_rotate(store, id, NULL), session_list(store, S("ann"), &roster));
    EXPECT_INT(roster.count, 1);
}

static pat_op demote(void) {
    return session_set_user(store, S("ann"), FIELDS({S("role"), S("none")}), NULL);
}

RACE(a_rotation_does_not_escape_a_change_of_role) {
    interleave(order, session_rotate(store, id, &login), demote());
    EXPECT_STR(field_of(login.id, "role"), S("none"));
}

RACE(a_login_does_not_carry_an_old_role_past_its_change) {
    EXPECT(set(id, S("role"), S("admin")));
    interleave(order, session_login(store, id, S("ann"), NULL, 0, &login), demote());
    EXPECT_STR(field_of(login.id, "role"), S("none"));
}

RACE(a_login_carries_every_write_that_was_confirmed) {
    bool found;
    interleave(order, session_login(store, id, S("ann"), NULL, 0, &login),
               session_set(store, id, FIELDS({S("cart"), S("1")}), &found));
    EXPECT_INT(field_of(login.id, "cart").len, found);
}

RACE(two_logins_from_one_session_respect_the_limit) {
    log_in(S("ann"));
    interleave(order, session_login(store, id, S("ann"), NULL, 0, NULL),
               session_login(store, id, S("ann"), NULL, 0, NULL));
    EXPECT(!peek(id) && list(S("ann")) == 2);
}
