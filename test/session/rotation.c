#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

TEST(a_cart_survives_login_and_its_id_does_not) {
    for (int i = 0; i < 10; i++) { /* So that on a cluster some change node. */
        const pat_str guest = log_in(S(""));
        EXPECT(set(guest, S("cart"), S("3")) && set(guest, S("role"), S("guest")));
        pat_session_clear(&login);
        RUN_OK(db, session_login(store, guest, S("ann"), FIELDS({S("role"), S("member")}), &login));
        EXPECT_STR(pat_session_field(&login, "cart"), S("3"));
        EXPECT_STR(field_of(login.id, "cart"), S("3"));
        EXPECT_STR(field_of(login.id, "role"), S("member"));
        EXPECT(!touch(guest) && destroy(login.id));
    }
    EXPECT_INT(db_keys("").count, 0);
}

TEST(nobody_else_gets_alices_fields, .rows = 2) {
    const pat_str alice = log_in(S("alice"));
    EXPECT(set(alice, S("role"), S("admin")));
    EXPECT(touch(log_in_from(alice, row ? S("bob") : S(""))));
    EXPECT_INT(seen.field_count + login.field_count, 0);
    EXPECT(!touch(alice));
    EXPECT_INT(list(S("alice")), 0);
}

TEST(logging_in_again_keeps_fields_and_nothing_secret) {
    const pat_str first = log_in(S("ann")), token = lasting(login.csrf_token);
    const pat_str second = rotate(first);
    EXPECT(set(second, S("theme"), S("dark")));
    EXPECT_STR(field_of(log_in_from(first, S("ann")), "theme"), S("dark"));
    EXPECT(!pat_session_csrf_matches(&seen, token) && !touch(first) && !touch(second));
    EXPECT_INT(list(S("ann")), 1);
}

TEST(login_never_adopts_an_id_that_it_is_given) {
    const pat_str planted[] = {S(""), S("junk"), pat_cstr(text("%046d", 0))};
    for (size_t i = 0; i < COUNT_OF(planted); i++)
        EXPECT(touch(log_in_from(planted[i], S("ann"))) && !touch(planted[i]));
}

TEST(a_login_past_the_size_limit_leaves_the_old_session) {
    use((pat_sessions_options){.max_bytes = 10});
    const pat_str guest = log_in(S(""));
    EXPECT(set(guest, S("cart"), S("1")));
    RUN_FAILS(db, session_login(store, guest, S("ann"), FIELDS({S("role"), S("12")}), NULL),
              PAT_ERANGE);
    EXPECT(touch(guest));
    EXPECT_INT(db_keys("").count, 1);
}

TEST(parallel_renewals_agree_on_one_successor, .rows = 2) {
    const pat_str old = log_in(S("ann"));
    pat_session results[3];
    pat_op ops[COUNT_OF(results)];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = session_rotate(store, old, &results[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    const pat_str successor = lasting(results[0].id);
    ck_assert_str_ne(successor.ptr, old.ptr);
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        EXPECT(results[i].found && results[i].id_changed);
        EXPECT(pat_session_csrf_matches(&results[i], login.csrf_token));
        EXPECT_STR(results[i].id, successor);
        pat_session_clear(&results[i]);
    }
    EXPECT_INT(list(S("ann")), 1);
    EXPECT(destroy(row ? old : successor) && !touch(old) && !touch(successor));
    expect_every_key_to_expire();
}

TEST(during_the_grace_an_old_id_works_as_the_newest) {
    const pat_str old = log_in(S("ann")), newest = rotate(rotate(old));
    EXPECT(set(old, S("n"), S("1")) && touch(old) && seen.id_changed);
    EXPECT_STR(seen.id, newest);
    RUN_OK(db, session_add(store, old, S("n"), 1, NULL));
    EXPECT_STR(field_of(newest, "n"), S("2"));
    EXPECT(!seen.id_changed);
    EXPECT_INT(seen.created_ms, login.created_ms);
}

TEST(after_the_grace_an_old_id_is_dead, .rows = 2) {
    use((pat_sessions_options){.grace_ms = row ? 30 : PAT_OFF});
    const pat_str old = log_in(S("ann")), successor = rotate(old);
    WAIT_UNTIL(!touch(old));
    EXPECT(touch(successor));
    EXPECT_INT(db_keys("").count, 2);
}

TEST(a_rotation_stores_neither_id) {
    const pat_str old = log_in(S("")), successor = rotate(old);
    const key_list stored = db_keys("");
    EXPECT_INT(stored.count, 2);
    for (size_t i = 0; i < stored.count; i++) {
        const pat_str key = stored.keys[i];
        const char *all = server_text(
            db_owner(key), "EVAL %s 1 %b",
            "return KEYS[1] .. table.concat(redis.call('HGETALL', KEYS[1]))", key.ptr, key.len);
        EXPECT(!strstr(all, text("%.12s", old.ptr + 3)) &&
               !strstr(all, text("%.12s", successor.ptr + 3)));
    }
}

TEST(a_touch_replaces_an_id_once_it_is_old_enough) {
    use((pat_sessions_options){.rotate_ms = 2 * MINUTE_MS});
    const pat_str old = log_in(S(""));
    EXPECT(touch(old) && !seen.id_changed);
    let_pass(3 * MINUTE_MS);
    EXPECT(peek(old) && !seen.id_changed);
    EXPECT(touch(old) && seen.id_changed);
    EXPECT(touch(lasting(seen.id)) && !seen.id_changed);
}

TEST(a_logout_that_cannot_reach_the_successor_says_so) {
    use((pat_sessions_options){.grace_ms = 10 * MINUTE_MS});
    const pat_str first = log_in(S(""));
    pat_str id = first;
    for (int i = 0; i < 65; i++)
        id = rotate(id);
    RUN_FAILS(db, session_destroy(store, first, NULL), PAT_ERANGE);
}

TEST(only_its_own_csrf_token_matches) {
    log_in(S("ann"));
    const pat_str other = lasting(login.csrf_token);
    EXPECT(touch(log_in(S("ann"))));
    const pat_str token = login.csrf_token;
    const pat_str wrong[] = {other,
                             {0},
                             S(""),
                             {NULL, token.len},
                             {token.ptr, token.len - 1},
                             {token.ptr, token.len + 1}};
    EXPECT(pat_session_csrf_matches(&seen, token));
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        EXPECT(!pat_session_csrf_matches(&seen, wrong[i]));
    EXPECT(!pat_session_csrf_matches(&(pat_session){0}, S("")) &&
           !pat_session_csrf_matches(NULL, token));
}
