#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

TEST(a_session_returns_its_user_and_fields) {
    const pat_field fields[] = {
        {S("role"), S("admin")}, {S("user"), S("a\0\r\nb")}, {S("u"), S("")}};
    const pat_str user = db_tags_end_at_last_brace() ? S("{ann\0") : S("{ann}\0");
    RUN_OK(db, session_create(store, user, fields, COUNT_OF(fields), &login));
    EXPECT(login.found && touch(login.id));
    const pat_session *both[] = {&login, &seen};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        EXPECT_STR(both[i]->id, login.id);
        EXPECT_STR(both[i]->user, user);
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

static void expect_on_every_operation(pat_str id, pat_status status) {
    pat_op ops[] = {session_touch(store, id, NULL),
                    session_peek(store, id, NULL),
                    session_rotate(store, id, NULL),
                    session_set(store, id, FIELDS({S("a"), S("b")}), NULL),
                    session_remove(store, id, &S("a"), 1, NULL),
                    session_add(store, id, S("a"), 1, NULL),
                    session_take(store, id, S("a"), NULL),
                    session_destroy(store, id, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], status);
}

TEST(junk_is_not_found_without_asking_the_server) {
    const pat_str junk[] = {{0},
                            S("junk"),
                            pat_cstr(text("%0100000d", 0)),
                            pat_cstr(text("%045d{", 0)),
                            pat_cstr(text("g%045d", 0)),
                            pat_cstr(text("A%045d", 0))};
    for (size_t i = 0; i < COUNT_OF(junk); i++)
        expect_on_every_operation(junk[i], PAT_OK);
    EXPECT_INT(db_calls("hvals") + db_calls("evalsha") + db_calls("eval"), 0);
}

static const pat_field foreign[] = {
    {{"name", 4}, {"ann", 3}}, {{"t", 1}, {"t1 2 3", 6}}, {{".a", 2}, {"1:ab", 4}}};

TEST(a_hash_that_the_store_did_not_write_is_reported_and_kept, .rows = COUNT_OF(foreign)) {
    const pat_str id = log_in(S("")), key = session_key();
    on_key("DEL %b", key);
    server_do(db_owner(key), "HSET %b %s %s", key.ptr, key.len, foreign[row].name.ptr,
              foreign[row].value.ptr);
    expect_on_every_operation(id, PAT_EDATA);
    RUN_FAILS(db, session_login(store, id, S("ann"), NULL, 0, NULL), PAT_EDATA);
    EXPECT_INT(server_integer(db_owner(key), "HLEN %b", key.ptr, key.len), 1);
}

TEST(a_foreign_field_in_a_session_is_reported) {
    const pat_str id = log_in(S(""));
    on_key("HSET %b .role 9:role", session_key());
    RUN_FAILS(db, session_touch(store, id, NULL), PAT_EDATA);
}

TEST(an_index_of_another_type_leaves_nothing_half_written) {
    use((pat_sessions_options){.max_per_user = PAT_OFF});
    const pat_str id = log_in(S("ann"));
    on_key("SET %b words EX 100", index_key());
    RUN_FAILS(db, session_create(store, S("ann"), NULL, 0, NULL), PAT_EDATA);
    RUN_FAILS(db, session_rotate(store, id, NULL), PAT_EDATA);
    EXPECT_INT(db_keys("").count, 2);
    EXPECT(peek(id));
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
        {{.name = "a", .max_bytes = -2}, "max_bytes"},
        {{.name = "a", .rotate_ms = -2}, "rotate_ms"},
        {{.name = "a", .grace_ms = -2}, "grace_ms"},
        {{.name = "a", .idle_ms = PAT_OFF, .absolute_ms = PAT_OFF}, "both off"},
        {{.name = "a", .refresh_percent = 60, .jitter_percent = 40}, "add up"},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_sessions_new, &bad[i].options), bad[i].fault);
    RUN_FAILS(db, session_create(NULL, S("ann"), NULL, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, session_create(store, S("ann"), NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, session_list(store, S(""), NULL), PAT_EINVAL);
    RUN_FAILS(db, session_destroy_user(store, S(""), S(""), NULL), PAT_EINVAL);
    RUN_FAILS(db, session_remove(store, S(""), NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, session_set(store, S(""), FIELDS({{NULL, 1}, S("")}), NULL), PAT_EINVAL);
    pat_session_clear(NULL);
    pat_session_taken_clear(NULL);
    pat_session_roster_clear(NULL);
    EXPECT_INT(db_keys("").count, 0);
}
