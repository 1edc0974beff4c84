#include "support/test.h"

static pat_sessions *store;
static pat_session login, seen;

static void use(pat_sessions_options options) {
    pat_sessions_free(store);
    options.name = options.name ? options.name : "login";
    store = MUST_MAKE(pat_sessions_new, &options);
}

static void setup(void) {
    store = NULL;
    use((pat_sessions_options){0});
}

static void teardown(void) {
    pat_session_clear(&login);
    pat_session_clear(&seen);
    pat_sessions_free(store);
}

DEPLOYMENT_FIXTURE(setup, teardown)

/* Starts a session, leaves it in login, and returns a lasting copy of its id. */
static pat_str log_in(pat_str user) {
    pat_session_clear(&login);
    RUN_OK(db, session_create(store, user, NULL, 0, &login));
    return pat_cstr(text("%s", login.id.ptr));
}

/* Leaves the session in seen. */
static bool touch(pat_str id) {
    pat_session_clear(&seen);
    RUN_OK(db, session_touch(store, id, &seen));
    return seen.found;
}

static bool destroy(pat_str id) {
    bool found;
    RUN_OK(db, session_destroy(store, id, &found));
    return found;
}

TEST(a_session_returns_its_user_and_fields) {
    const pat_field fields[] = {
        {S("role"), S("admin")}, {S("user"), S("a\0\r\nb")}, {S("u"), S("")}};
    RUN_OK(db, session_create(store, S("{ann}\0"), fields, COUNT_OF(fields), &login));
    EXPECT(login.found && touch(login.id));
    const pat_session *both[] = {&login, &seen};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        EXPECT_STR(both[i]->id, login.id);
        EXPECT_STR(both[i]->user, S("{ann}\0"));
        EXPECT_INT(both[i]->field_count, COUNT_OF(fields));
        for (size_t f = 0; f < COUNT_OF(fields); f++)
            EXPECT_STR(pat_session_field(both[i], fields[f].name.ptr), fields[f].value);
        EXPECT(!pat_session_field(both[i], "absent").ptr);
        EXPECT_BETWEEN(both[i]->ttl_ms, 28 * MINUTE_MS, 30 * MINUTE_MS);
    }
}

TEST(an_empty_user_is_anonymous) {
    EXPECT(touch(log_in(S(""))));
    EXPECT_INT(seen.user.len, 0);
    EXPECT_INT(db_keys("login").count, 1);
}

TEST(ids_differ_and_suit_a_cookie) {
    pat_str first = log_in(S("ann")), second = log_in(S("ann"));
    ck_assert_str_ne(first.ptr, second.ptr);
    EXPECT(first.len >= 43);
    EXPECT_INT(strcspn(first.ptr, " \",;\\=+/\r\n"), first.len);
}

TEST(the_server_never_sees_an_id_and_every_key_expires) {
    db_do("CONFIG SET slowlog-log-slower-than 0");
    pat_str id = log_in(S("ann"));
    EXPECT(touch(id));
    db_do("CONFIG SET slowlog-log-slower-than 10000");
    const char *secret = id.ptr + id.len - 20;
    key_list stored = db_keys("");
    EXPECT_INT(db_keys("login").count, stored.count);
    for (size_t i = 0; i < stored.count; i++)
        EXPECT(db_ttl_ms(stored.keys[i]) > 0);

    redisReply *log = server_command(db_owner(stored.keys[0]), "SLOWLOG GET -1");
    EXPECT(log->elements > 0);
    for (size_t i = 0; i < log->elements; i++) {
        const redisReply *words = log->element[i]->element[3];
        for (size_t w = 0; w < words->elements; w++)
            EXPECT(!strstr(words->element[w]->str, secret));
    }
    freeReplyObject(log);
}

TEST(an_id_that_was_never_issued_is_not_found) {
    pat_str id = log_in(S("ann"));
    pat_str altered =
        pat_cstr(text("%.20s%c%s", id.ptr, id.ptr[20] == 'a' ? 'b' : 'a', id.ptr + 21));
    const pat_str forged[] = {{0},
                              S("*"),
                              S("{x}\r\n"),
                              altered,
                              {id.ptr, id.len - 1},
                              {id.ptr, id.len + 1},
                              pat_cstr(text("%0100000d", 0))};
    for (size_t i = 0; i < COUNT_OF(forged); i++) {
        EXPECT(!touch(forged[i]) && !destroy(forged[i]));
        EXPECT_ZEROED(seen);
    }
    EXPECT(touch(id));
    use((pat_sessions_options){.name = "other"});
    EXPECT(!touch(id));
}

TEST(logging_out_ends_one_session_and_leaves_no_key) {
    pat_str phone = log_in(S("ann")), laptop = log_in(S("ann"));
    EXPECT(destroy(phone) && !touch(phone) && !destroy(phone));
    EXPECT(touch(laptop) && destroy(laptop));
    EXPECT_INT(db_keys("").count, 0);
}

TEST(an_unused_session_expires_with_its_index) {
    use((pat_sessions_options){.idle_ms = 50});
    pat_str id = log_in(S("ann"));
    WAIT_UNTIL(db_keys("").count == 0);
    EXPECT(!touch(id));
}

TEST(a_touch_writes_only_when_renewal_is_due) {
    use((pat_sessions_options){.jitter_percent = PAT_OFF});
    pat_str id = log_in(S(""));
    pat_str key = db_only_key("login");
    server_do(db_owner(key), "PEXPIRE %b %d", key.ptr, key.len, (int)(25 * MINUTE_MS));
    EXPECT(touch(id));
    EXPECT_BETWEEN(db_ttl_ms(key), 24 * MINUTE_MS, 25 * MINUTE_MS);
    server_do(db_owner(key), "PEXPIRE %b %d", key.ptr, key.len, (int)(20 * MINUTE_MS));
    EXPECT(touch(id));
    EXPECT_BETWEEN(db_ttl_ms(key), 29 * MINUTE_MS, 30 * MINUTE_MS);
    EXPECT_BETWEEN(seen.ttl_ms, 29 * MINUTE_MS, 30 * MINUTE_MS);
}

TEST(use_does_not_outlast_the_absolute_timeout) {
    use((pat_sessions_options){.idle_ms = 200, .absolute_ms = 300, .refresh_percent = PAT_OFF});
    pat_str id = log_in(S("ann"));
    int64_t created_by_ms = now_ms();
    for (int64_t asked_ms = now_ms(); touch(id); asked_ms = now_ms()) {
        EXPECT_BETWEEN(asked_ms - created_by_ms, 0, 300 + 5);
        sleep_ms(10);
    }
}

TEST(the_oldest_session_gives_way) {
    use((pat_sessions_options){.max_per_user = 2});
    pat_str ids[3], other = log_in(S("bob"));
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = log_in(S("ann"));
    EXPECT(!touch(ids[0]) && touch(ids[1]) && touch(ids[2]) && touch(other));
}

TEST(a_full_server_refuses_only_new_sessions) {
    use((pat_sessions_options){.refresh_percent = PAT_OFF});
    pat_str id = log_in(S("ann"));
    db_set_full(true);
    RUN_FAILS(db, session_create(store, S("bob"), NULL, 0, &seen), PAT_EFULL);
    EXPECT_ZEROED(seen);
    EXPECT(touch(id) && destroy(id));
}

TEST(foreign_data_is_reported_without_the_id) {
    pat_str id = log_in(S(""));
    pat_str key = db_only_key("login");
    server_do(db_owner(key), "SET %b words", key.ptr, key.len);
    EXPECT_HIDES(RUN_FAILS(db, session_touch(store, id, NULL), PAT_EDATA), id.ptr);
}

TEST(bad_options_and_arguments_are_refused) {
    static const struct {
        pat_sessions_options options;
        const char *fault;
    } bad[] = {
        {{.name = ""}, "name"},
        {{.name = "a", .idle_ms = -2}, "idle_ms"},
        {{.name = "a", .absolute_ms = PAT_MAX_DURATION_MS + 1}, "absolute_ms"},
        {{.name = "a", .refresh_percent = 101}, "refresh_percent"},
        {{.name = "a", .jitter_percent = 101}, "jitter_percent"},
        {{.name = "a", .max_per_user = -2}, "max_per_user"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_sessions_new, &bad[i].options), bad[i].fault);
    RUN_FAILS(db, session_create(NULL, S("ann"), NULL, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, session_create(store, S("ann"), NULL, 1, NULL), PAT_EINVAL);
    pat_session_clear(NULL);
    EXPECT_INT(db_keys("").count, 0);
}
