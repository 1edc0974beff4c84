/* A login form is sent twice with one cookie. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static pat_str with_cart(pat_str user) {
    const pat_str id = log_in(user);
    EXPECT(set(id, S("cart"), S("3")) && set(id, S("role"), S("admin")));
    pat_session_clear(&login);
    pat_session_clear(&seen);
    return id;
}

static pat_op log_in_as(pat_str id, const char *user, pat_session *out) {
    return session_login(store, id, pat_cstr(user), NULL, 0, out);
}

static bool has_cart(const pat_session *session) {
    return pat_session_field(session, "cart").ptr != NULL;
}

TEST(both_sessions_get_the_cart, .rows = 4) {
    use((pat_sessions_options){.strict_logout = row / 2});
    for (int steps = 0, more = true; more; steps++) {
        const pat_str old = with_cart(row % 2 ? S("ann") : S(""));
        more = interrupt_after(steps, log_in_as(old, "ann", &login), log_in_as(old, "ann", &seen));
        EXPECT(has_cart(&login) && has_cart(&seen));
        const pat_str second = lasting(seen.id);
        EXPECT(!touch(old) && !set(old, S("a"), S("b")) && !destroy(old));
        expect_every_key_to_expire();
        EXPECT(destroy(login.id) && destroy(second));
        EXPECT_INT(db_keys("").count, 0);
    }
}

TEST(only_one_user_gets_the_cart) {
    for (int steps = 0, more = true; more; steps++) {
        const pat_str guest = with_cart(S(""));
        more =
            interrupt_after(steps, log_in_as(guest, "ann", &login), log_in_as(guest, "bob", &seen));
        EXPECT(has_cart(&login) != has_cart(&seen));
        log_in_from(guest, S(""));
        EXPECT(!has_cart(&login));
    }
}

TEST(only_the_same_cookie_gets_the_cart) {
    const pat_str expired = log_in(S("ann"));
    EXPECT(destroy(expired));
    log_in_from(with_cart(S("ann")), S("ann"));
    log_in_from(expired, S("ann"));
    EXPECT(!has_cart(&login));
}

TEST(the_cart_is_passed_on_only_during_the_grace, .rows = 2) {
    use((pat_sessions_options){.grace_ms = row ? 30 : PAT_OFF});
    const pat_str guest = with_cart(S(""));
    log_in_from(guest, S("ann"));
    EXPECT(has_cart(&login));
    WAIT_UNTIL((log_in_from(guest, S("ann")), !has_cart(&login)));
}

TEST(a_second_login_does_not_bring_back_an_old_role) {
    for (int order = 0; order < 1 << 5; order++) {
        const pat_str old = with_cart(S("ann"));
        RUN_OK(db, log_in_as(old, "ann", NULL));
        const pat_op ops[] = {
            log_in_as(old, "ann", &login),
            session_set_user(store, S("ann"), FIELDS({S("role"), S("none")}), NULL)};
        for (int n = 0; n < 5; n++)
            step(ops[order >> n & 1]);
        finish(ops[0]);
        finish(ops[1]);
        const pat_str role = field_of(login.id, "role");
        EXPECT(!role.ptr || strcmp(role.ptr, "none") == 0);
        destroy_user(S("ann"), S(""));
        EXPECT_INT(db_keys("").count, 0);
    }
}

TEST(a_redis_user_who_may_not_rename_still_logs_in) {
    const pat_str guest = with_cart(S(""));
    pat_client *confined = db_client_with("-rename");
    RUN_OK(confined, log_in_as(guest, "ann", &login));
    EXPECT(has_cart(&login) && !touch(guest));
    pat_client_free(confined);
}
