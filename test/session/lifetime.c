#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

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

TEST(a_touch_that_is_not_due_is_two_plain_reads) {
    const pat_str id = log_in(S("ann"));
    db_do("CONFIG RESETSTAT");
    const pat_op op = session_touch(store, id, &seen);
    EXPECT(!step(op));
    finish(op);
    EXPECT(seen.found && !seen.id_changed);
    EXPECT_INT(db_calls("hvals"), 1);
    EXPECT_INT(db_calls("pttl"), 1);
    EXPECT_INT(db_calls("eval"), 0);
}

TEST(one_request_every_29_minutes_ends_at_the_absolute_timeout) {
    use((pat_sessions_options){.jitter_percent = PAT_OFF});
    const pat_str id = log_in(S(""));
    int requests = 0;
    for (let_pass(29 * MINUTE_MS); requests < 100 && touch(id); let_pass(29 * MINUTE_MS))
        requests++;
    EXPECT_INT(requests, 24 * 60 / 29);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(peeking_and_writing_leave_the_expiry_alone) {
    const pat_str id = log_in(S(""));
    let_pass(20 * MINUTE_MS);
    RUN_OK(db, session_add(store, id, S("n"), 1, NULL));
    RUN_OK(db, session_take(store, id, S("n"), NULL));
    EXPECT(set(id, S("a"), S("b")) && peek(id));
    EXPECT_BETWEEN(seen.ttl_ms, 8 * MINUTE_MS, 10 * MINUTE_MS);
    EXPECT_INT(seen.renewed_ms, seen.created_ms);
    EXPECT(touch(id));
    EXPECT_BETWEEN(seen.renewed_ms - seen.created_ms, 20 * MINUTE_MS, 21 * MINUTE_MS);
}

TEST(jitter_spreads_expiries_and_only_shortens) {
    use((pat_sessions_options){.idle_ms = 100 * MINUTE_MS, .jitter_percent = 20});
    int early = 0, late = 0;
    for (int i = 0; i < 200; i++) {
        log_in(S(""));
        EXPECT_BETWEEN(login.ttl_ms, 80 * MINUTE_MS, 100 * MINUTE_MS);
        early += login.ttl_ms < 85 * MINUTE_MS;
        late += login.ttl_ms > 95 * MINUTE_MS;
    }
    EXPECT(early > 0 && late > 0);
}

static pat_op log_in_for(pat_str user, int64_t idle_ms, int64_t absolute_ms) {
    const pat_session_lifetime own = {.idle_ms = idle_ms, .absolute_ms = absolute_ms};
    pat_session_clear(&login);
    return session_login_for(store, S(""), user, NULL, 0, &own, &login);
}

TEST(a_session_keeps_timeouts_of_its_own) {
    use((pat_sessions_options){.jitter_percent = PAT_OFF, .grace_ms = PAT_OFF});
    RUN_OK(db, log_in_for(S(""), 10 * DAY_MS, 25 * DAY_MS));
    EXPECT_INT(login.ttl_ms, 10 * DAY_MS);
    const pat_str id = rotate(login.id);
    let_pass(9 * DAY_MS);
    EXPECT(touch(id));
    EXPECT_INT(seen.ttl_ms, 10 * DAY_MS);
    let_pass(9 * DAY_MS);
    EXPECT(touch(id));
    EXPECT_BETWEEN(seen.ttl_ms, 7 * DAY_MS - MINUTE_MS, 7 * DAY_MS);
}

TEST(one_of_its_own_timeouts_may_be_off) {
    RUN_OK(db, log_in_for(S("ann"), PAT_OFF, 30 * DAY_MS));
    EXPECT_INT(login.ttl_ms, 30 * DAY_MS);
    RUN_OK(db, log_in_for(S("ann"), 30 * DAY_MS, PAT_OFF));
    EXPECT_BETWEEN(login.ttl_ms, 28 * DAY_MS, 30 * DAY_MS);
    EXPECT_MENTIONS(RUN_FAILS(db, log_in_for(S("ann"), PAT_OFF, PAT_OFF), PAT_EINVAL), "both off");
    EXPECT_MENTIONS(RUN_FAILS(db, log_in_for(S("ann"), -2, 0), PAT_EINVAL), "idle_ms");
    use((pat_sessions_options){.idle_ms = PAT_OFF});
    RUN_FAILS(db, log_in_for(S("ann"), 0, PAT_OFF), PAT_EINVAL);
    log_in(S("ann"));
    EXPECT_INT(login.ttl_ms, DAY_MS);
}

TEST(an_index_expires_with_its_last_session) {
    log_in(S("ann"));
    RUN_OK(db, log_in_for(S("ann"), 10 * DAY_MS, 10 * DAY_MS));
    EXPECT_BETWEEN(db_ttl_ms(index_key()), 9 * DAY_MS, 10 * DAY_MS);
    EXPECT(destroy(login.id));
    EXPECT_BETWEEN(db_ttl_ms(index_key()), 28 * MINUTE_MS, 30 * MINUTE_MS);
}

TEST(a_shorter_absolute_timeout_ends_older_sessions_at_their_renewal) {
    const pat_str id = log_in(S(""));
    let_pass(20 * MINUTE_MS);
    use((pat_sessions_options){.absolute_ms = 10 * MINUTE_MS});
    EXPECT(!touch(id));
    EXPECT_INT(db_keys("").count, 0);
}

TEST(a_touch_restores_an_expiry_that_was_removed) {
    const pat_str id = log_in(S("ann"));
    on_key("PERSIST %b", session_key());
    EXPECT(touch(id));
    expect_every_key_to_expire();
}

TEST(a_thousand_sessions_expire_with_their_indexes) {
    static pat_op ops[1000];
    use((pat_sessions_options){.idle_ms = 100});
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = session_create(store, pat_cstr(text("user%zu", i % 300)), NULL, 0, NULL);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    WAIT_UNTIL(db_keys("").count == 0);
}

TEST(a_living_index_drops_expired_sessions) {
    const pat_str id = log_in(S("ann")), index = index_key();
    for (int i = 0; i < 5; i++)
        RUN_OK(db, log_in_for(S("ann"), 20, 0));
    WAIT_UNTIL(db_keys("").count == 2);
    use((pat_sessions_options){.refresh_percent = PAT_OFF});
    EXPECT(touch(id));
    EXPECT_INT(server_integer(db_owner(index), "ZCARD %b", index.ptr, index.len), 1);
}
