/* Sessions that older code keeps as plain hashes. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static void use_import(pat_sessions_options options) {
    options.import_template = "session:<subject>";
    options.import_user_field = "user_id";
    use(options);
}

static pat_str old_key(pat_str cookie) {
    return pat_cstr(text("session:%s", cookie.ptr));
}

static void write_old(pat_str cookie, const char *user) {
    const pat_str key = old_key(cookie);
    on_key("HSET %b cart 3 role admin", key);
    if (user)
        server_do(db_owner(key), "HSET %s user_id %s", key.ptr, user);
    on_key("EXPIRE %b 3600", key);
}

/* Logs user in as the older code would, and returns the cookie. A NULL user is a guest. */
static pat_str old_login(const char *user) {
    static int count;
    const pat_str cookie = pat_cstr(text("5f2b7c9e0d1a4e3b8c6d7f90%08x", count++));
    write_old(cookie, user);
    return cookie;
}

static bool old_exists(pat_str cookie) {
    return db_ttl_ms(old_key(cookie)) != -2;
}

TEST(the_first_touch_turns_a_hash_into_a_session, .rows = 2) {
    use_import((pat_sessions_options){.strict_logout = row});
    const pat_str cookie = old_login("ann");
    EXPECT(touch(cookie) && seen.id_changed && !old_exists(cookie));
    EXPECT_STR(seen.user, S("ann"));
    EXPECT_INT(seen.field_count, 3);
    EXPECT_STR(pat_session_field(&seen, "user_id"), S("ann"));
    const pat_str id = lasting(seen.id), token = lasting(seen.csrf_token);
    EXPECT(touch(cookie) && seen.id_changed && pat_session_csrf_matches(&seen, token));
    EXPECT_STR(seen.id, id);
    use((pat_sessions_options){0});
    EXPECT(touch(id) && !seen.id_changed && !touch(cookie) && list(S("ann")) == 1);
    EXPECT_STR(field_of(id, "cart"), S("3"));
    expect_every_key_to_expire();
    const key_list stored = db_keys("");
    for (size_t i = 0; i < stored.count; i++)
        EXPECT(!strstr(stored.keys[i].ptr, cookie.ptr));
}

TEST(a_hash_without_a_user_is_anonymous, .rows = 2) {
    use((pat_sessions_options){.import_template = "session:<subject>",
                               .import_user_field = row ? "user_id" : NULL});
    const pat_str cookie = old_login(row ? NULL : "ann");
    EXPECT(touch(cookie) && seen.user.len == 0 && touch(cookie));
    EXPECT_STR(field_of(lasting(seen.id), "cart"), S("3"));
}

TEST(the_cookie_dies_after_the_grace_even_if_its_hash_is_written_again, .rows = 2) {
    use_import((pat_sessions_options){.grace_ms = row ? 30 : PAT_OFF});
    const pat_str cookie = old_login("ann");
    EXPECT(touch(cookie));
    const pat_str id = lasting(seen.id);
    WAIT_UNTIL(!touch(cookie));
    write_old(cookie, "ann");
    EXPECT(!touch(cookie) && !old_exists(cookie) && touch(id) && list(S("ann")) == 1);
}

TEST(parallel_first_requests_get_one_id) {
    static pat_session results[200];
    static pat_op ops[COUNT_OF(results)];
    use_import((pat_sessions_options){0});
    const pat_str cookie = old_login("ann");
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = session_touch(store, cookie, &results[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(touch(cookie) && list(S("ann")) == 1);
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        EXPECT_STR(results[i].id, seen.id);
        pat_session_clear(&results[i]);
    }
}

/* Repeats a case with a new cookie, stopping its first operation after each step in turn. */
static void after_every_step(bool (*try)(int steps, pat_str cookie, pat_str user)) {
    use_import((pat_sessions_options){0});
    for (int steps = 0;; steps++) {
        const char *user = text("user%d", steps);
        pat_session_clear(&login);
        pat_session_clear(&seen);
        if (!try(steps, old_login(user), pat_cstr(user)))
            break;
    }
    expect_every_key_to_expire();
}

#define AFTER_EVERY_STEP(name)                                       \
    static bool try_##name(int steps, pat_str cookie, pat_str user); \
    TEST(name) {                                                     \
        after_every_step(try_##name);                                \
    }                                                                \
    static bool try_##name(int steps, pat_str cookie, pat_str user)

AFTER_EVERY_STEP(a_request_that_overtakes_another_gets_the_same_id) {
    const bool more = interrupt_after(steps, session_touch(store, cookie, &login),
                                      session_touch(store, cookie, &seen));
    EXPECT(login.found && list(user) == 1);
    EXPECT_STR(seen.id, login.id);
    return more;
}

AFTER_EVERY_STEP(the_next_request_completes_an_import_that_crashed) {
    const bool more = crash_after(steps, session_touch(store, cookie, NULL));
    EXPECT(touch(cookie) && !old_exists(cookie) && list(user) == 1);
    EXPECT_STR(pat_session_field(&seen, "cart"), S("3"));
    return more;
}

static void expect_logged_out(pat_str cookie, pat_str user) {
    EXPECT(!touch(cookie) && !touch(login.id) && !old_exists(cookie));
    EXPECT_INT(list(user), 0);
}

AFTER_EVERY_STEP(an_import_does_not_escape_a_logout) {
    bool found;
    const bool more = interrupt_after(steps, session_touch(store, cookie, &login),
                                      session_destroy(store, cookie, &found));
    EXPECT(found);
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(a_logout_is_not_overtaken_by_an_import) {
    const bool more = interrupt_after(steps, session_destroy(store, cookie, NULL),
                                      session_touch(store, cookie, &login));
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(a_logout_that_crashed_can_be_repeated) {
    RUN_OK(db, session_peek(store, cookie, &login));
    const bool more = crash_after(steps, session_destroy(store, cookie, NULL));
    destroy(cookie);
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(a_slow_import_does_not_undo_the_logout_of_a_faster_one) {
    const pat_op slow = session_touch(store, cookie, &login);
    bool more = true;
    for (int i = 0; i < steps; i++)
        more = step(slow);
    EXPECT(touch(cookie) && destroy(seen.id));
    finish(slow);
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(an_import_does_not_escape_logging_out_everywhere) {
    const bool more = interrupt_after(steps, session_touch(store, cookie, &login),
                                      session_destroy_user(store, user, S(""), NULL));
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(logging_out_everywhere_is_not_overtaken_by_an_import) {
    const bool more = interrupt_after(steps, session_destroy_user(store, user, S(""), NULL),
                                      session_touch(store, cookie, &login));
    expect_logged_out(cookie, user);
    return more;
}

AFTER_EVERY_STEP(an_import_does_not_escape_a_change_of_role) {
    const bool more =
        interrupt_after(steps, session_set_user(store, user, FIELDS({S("role"), S("none")}), NULL),
                        session_touch(store, cookie, &login));
    EXPECT_STR(field_of(login.id, "role"), S("none"));
    EXPECT_STR(field_of(login.id, "cart"), S("3"));
    return more;
}

TEST(logging_out_everywhere_else_keeps_an_old_cookie) {
    use_import((pat_sessions_options){0});
    const pat_str here = old_login("ann"), there = old_login("ann"), bob = old_login("bob");
    EXPECT_INT(destroy_user(S("ann"), here), 0);
    EXPECT(touch(here) && !touch(there) && touch(bob) && touch(log_in(S("ann"))));
}

TEST(with_strict_logout_no_volatile_policy_can_evict_the_logout) {
    use_import((pat_sessions_options){.strict_logout = true});
    destroy_user(S("ann"), S(""));
    EXPECT_INT(db_ttl_ms(db_only_key("")), -1);
}

TEST(only_an_operation_that_renews_the_cookie_starts_its_grace) {
    use_import((pat_sessions_options){.grace_ms = PAT_OFF});
    const pat_str cookie = old_login("ann");
    pat_session_sum sum;
    pat_session_taken taken;
    RUN_OK(db, session_add(store, cookie, S("cart"), 1, &sum));
    RUN_OK(db, session_take(store, cookie, S("role"), &taken));
    EXPECT(sum.value == 4 && set(cookie, S("theme"), S("dark")));
    EXPECT_STR(taken.value, S("admin"));
    pat_session_taken_clear(&taken);
    EXPECT(peek(cookie) && seen.id_changed && !pat_session_field(&seen, "role").ptr);
    const pat_str id = lasting(seen.id);
    EXPECT_STR(rotate(cookie), id);
    EXPECT(!peek(cookie));
    EXPECT_STR(field_of(id, "theme"), S("dark"));
}

TEST(a_login_takes_an_old_cart_and_kills_the_cookie) {
    use_import((pat_sessions_options){0});
    const pat_str guest = old_login(NULL), bob = old_login("bob");
    for (int i = 0; i < 2; i++)
        EXPECT_STR(field_of(log_in_from(guest, S("ann")), "cart"), S("3"));
    EXPECT(!field_of(log_in_from(bob, S("ann")), "cart").ptr);
    EXPECT(!touch(guest) && !touch(bob) && !old_exists(guest) && !old_exists(bob));
    EXPECT_INT(list(S("bob")), 0);
}

TEST(imports_respect_max_per_user, .rows = 2) {
    use_import((pat_sessions_options){.max_per_user = 1, .keep_oldest = row});
    const pat_str first = old_login("ann"), second = old_login("ann");
    EXPECT(touch(first));
    EXPECT_INT(touch(second), !row);
    EXPECT_INT(seen.refused, row);
    EXPECT_INT(list(S("ann")), 1);
    EXPECT(destroy(first) == row && touch(second));
}

TEST(a_cookie_reaches_no_other_key) {
    static const char *const others[] = {"stats",
                                         "0123456789abcdef:cart",
                                         "0123456789abcdef.lock",
                                         "{0123456789abcdef}",
                                         "0123456789abcde*",
                                         "0123456789 abcdef"};
    use_import((pat_sessions_options){0});
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const pat_str cookie = pat_cstr(others[i]);
        write_old(cookie, "ann");
        EXPECT(!touch(cookie) && !destroy(cookie) && old_exists(cookie));
    }
    EXPECT_INT(db_calls("evalsha") + db_calls("eval") + db_calls("get"), 0);

    const pat_str list_name = S("recently_logged_in");
    on_key("RPUSH %b ann", old_key(list_name));
    EXPECT(!touch(list_name) && !destroy(list_name) && old_exists(list_name));
    EXPECT(!touch(S("0123456789abcdef")) && !destroy(S("0123456789abcdef")));
    EXPECT_INT(db_keys("login").count, 0);
}

TEST(a_hash_that_does_not_fit_is_reported_and_kept) {
    use_import((pat_sessions_options){.max_bytes = 10});
    const pat_str cookie = old_login("ann"), key = old_key(cookie);
    EXPECT_MENTIONS(RUN_FAILS(db, session_touch(store, cookie, NULL), PAT_ERANGE), "max_bytes");
    use_import((pat_sessions_options){0});
    server_do(db_owner(key), "EVAL %s 1 %s",
              "for i = 1, 1898 do redis.call('HSET', KEYS[1], i, i) end", key.ptr);
    EXPECT_MENTIONS(RUN_FAILS(db, session_touch(store, cookie, NULL), PAT_ERANGE), "1900 fields");
    on_key("HDEL %b 1", key);
    EXPECT(touch(cookie) && seen.field_count == 1900);
}

TEST(a_hash_that_does_not_fit_can_be_logged_out, .rows = 2) {
    use_import((pat_sessions_options){0});
    const pat_str cookie = old_login(row ? "ann" : NULL), key = old_key(cookie);
    EXPECT(peek(cookie));
    const pat_str id = lasting(seen.id);
    server_do(db_owner(key), "EVAL %s 1 %s",
              "for i = 1, 1900 do redis.call('HSET', KEYS[1], i, i) end", key.ptr);
    EXPECT(destroy(cookie) && !old_exists(cookie) && !touch(id));
}

TEST(a_full_server_imports_nothing_but_logs_out) {
    use_import((pat_sessions_options){0});
    const pat_str cookie = old_login("ann"), other = old_login("ann");
    db_set_full(true);
    RUN_FAILS(db, session_touch(store, cookie, NULL), PAT_EFULL);
    EXPECT(destroy(cookie));
    destroy_user(S("ann"), S(""));
    db_set_full(false);
    EXPECT(!touch(cookie) && !touch(other));
}

TEST(a_forbidden_old_key_is_reported_without_the_cookie) {
    use_import((pat_sessions_options){0});
    const pat_str cookie = old_login("ann");
    pat_client *confined = db_client_with("resetkeys ~login:*");
    const pat_error err = RUN_FAILS(confined, session_touch(store, cookie, NULL), PAT_EAUTH);
    EXPECT_MENTIONS(err, "import_template");
    EXPECT_HIDES(err, cookie.ptr);
    pat_client_free(confined);
}

TEST(the_cookie_helper_finds_an_old_cookie_and_prefers_an_id) {
    use_import((pat_sessions_options){0});
    const pat_cookie_options options = {.name = "sid"};
    const char *header = text("sid=junk; sid=%s; sid=%032d", old_login("ann").ptr, 0);
    EXPECT(touch(pat_cookie_session_id(&options, pat_cstr(header))));
    header = text("%s; sid=%s", header, seen.id.ptr);
    EXPECT(touch(pat_cookie_session_id(&options, pat_cstr(header))) && !seen.id_changed);
}

TEST(bad_import_options_are_refused) {
    static const char *const bad[][3] = {{"session:", NULL, "needs <subject>"},
                                         {"<subject>", NULL, "any key"},
                                         {"s:<subject>:<%Y>", NULL, "import_template"},
                                         {"s:<subject>", "", "import_user_field"},
                                         {NULL, "user_id", "without import_template"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const pat_sessions_options options = {
            .name = "a", .import_template = bad[i][0], .import_user_field = bad[i][1]};
        EXPECT_MENTIONS(MUST_REFUSE(pat_sessions_new, &options), bad[i][2]);
    }
}
