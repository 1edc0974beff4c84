#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static bool revoke_one(pat_str user, pat_str handle) {
    bool found;
    RUN_OK(db, session_revoke(store, user, handle, &found));
    return found;
}

TEST(logging_out_everywhere_ends_all_three) {
    const pat_str ids[] = {log_in(S("ann")), log_in(S("ann")), log_in(S("ann"))};
    const pat_str other = log_in(S("ann2"));
    EXPECT_INT(destroy_user(S("ann"), S("")), 3);
    EXPECT(!touch(ids[0]) && !touch(ids[1]) && !touch(ids[2]) && destroy(other));
    EXPECT_INT(db_keys("").count, 0);
    EXPECT_INT(destroy_user(S("ann"), S("")), 0);
}

TEST(logging_out_everywhere_else_keeps_only_the_users_own) {
    const pat_str here = log_in(S("ann")), there = log_in(S("ann")), bob = log_in(S("bob"));
    const pat_str successor = rotate(here);
    EXPECT_INT(destroy_user(S("ann"), here), 1);
    EXPECT(touch(successor) && !touch(there));
    EXPECT_INT(destroy_user(S("ann"), bob), 1);
    EXPECT(!touch(successor) && touch(bob));
}

TEST(a_list_shows_sessions_and_no_way_into_them) {
    EXPECT_INT(list(S("ann")), 0);
    const pat_str ids[] = {log_in(S("ann")), log_in(S("ann"))};
    log_in(S("bob"));
    EXPECT(set(ids[0], S("device"), S("0")) && set(ids[1], S("device"), S("1")));
    EXPECT_INT(list(S("ann")), 2);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const pat_session *listed = &roster.sessions[i];
        EXPECT(peek(ids[i]));
        EXPECT_STR(listed->handle, seen.handle);
        EXPECT_STR(pat_session_field(listed, "device"), pat_cstr(text("%zu", i)));
        EXPECT_INT(listed->created_ms, seen.created_ms);
        EXPECT_INT(listed->renewed_ms, seen.renewed_ms);
        EXPECT_BETWEEN(listed->ttl_ms, 28 * MINUTE_MS, 30 * MINUTE_MS);
        EXPECT(listed->id.len == 0 && listed->csrf_token.len == 0 && !touch(listed->handle));
    }
}

TEST(a_handle_revokes_one_session_of_its_own_user) {
    const pat_str laptop = log_in(S("ann")), phone = log_in(S("ann")),
                  handle = lasting(login.handle);
    const pat_str successor = rotate(phone);
    log_in(S("bob"));
    EXPECT(!revoke_one(S("bob"), handle) && !revoke_one(S("ann"), S("")) && touch(phone));
    EXPECT(revoke_one(S("ann"), handle) && !revoke_one(S("ann"), handle));
    EXPECT(!touch(phone) && !touch(successor) && touch(laptop));
}

TEST(a_role_changes_in_all_sessions_or_none) {
    use((pat_sessions_options){.max_bytes = 20});
    const pat_str first = log_in(S("ann")), second = log_in(S("ann")), bob = log_in(S("bob"));
    int64_t updated;
    EXPECT(set(second, S("a"), S("123456789")));
    RUN_OK(db, session_set_user(store, S("ann"), FIELDS({S("role"), S("admin")}), &updated));
    EXPECT_INT(updated, 2);
    RUN_FAILS(db, session_set_user(store, S("ann"), FIELDS({S("role"), S("overlord")}), NULL),
              PAT_ERANGE);
    EXPECT_STR(field_of(first, "role"), S("admin"));
    EXPECT_STR(field_of(second, "role"), S("admin"));
    EXPECT(!field_of(bob, "role").ptr);
}

TEST(a_user_may_have_more_sessions_than_one_call_takes) {
    static pat_op ops[1200];
    int64_t updated;
    use((pat_sessions_options){.max_per_user = PAT_OFF});
    const pat_str kept = log_in(S("ann"));
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = session_create(store, S("ann"), NULL, 0, NULL);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT_INT(list(S("ann")), COUNT_OF(ops) + 1);
    for (size_t i = 1; i < roster.count; i++)
        EXPECT(strcmp(roster.sessions[i - 1].handle.ptr, roster.sessions[i].handle.ptr) < 0);
    RUN_OK(db, session_set_user(store, S("ann"), FIELDS({S("role"), S("none")}), &updated));
    EXPECT_INT(updated, COUNT_OF(ops) + 1);
    EXPECT_INT(destroy_user(S("ann"), kept), COUNT_OF(ops));
    EXPECT_INT(db_keys("").count, 2);
}

TEST(the_oldest_session_gives_way) {
    use((pat_sessions_options){.max_per_user = 2});
    pat_str ids[3], other = log_in(S("bob"));
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = log_in(S("ann"));
    EXPECT(!touch(ids[0]) && touch(ids[1]) && touch(ids[2]) && touch(other));
}

static void log_in_often(size_t index, void *refusals) {
    for (int i = 0; i < 10; i++) {
        pat_session session;
        RUN_OK(db, session_create(store, S("ann"), NULL, 0, &session));
        EXPECT(session.found != session.refused);
        ((int *)refusals)[index] += session.refused;
        pat_session_clear(&session);
    }
}

TEST(the_limit_holds_under_parallel_logins, .rows = 2, .threaded = true) {
    int refusals[8] = {0}, total = 0;
    use((pat_sessions_options){.max_per_user = 3, .keep_oldest = row});
    threads_join(threads_start(COUNT_OF(refusals), log_in_often, refusals));
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        total += refusals[i];
    EXPECT_INT(total, row ? 80 - 3 : 0);
    EXPECT_INT(list(S("ann")), 3);
    EXPECT_INT(db_keys("login:session{").count, 3);
}

TEST(a_refused_newcomer_keeps_its_cart_and_a_member_may_log_in_again) {
    use((pat_sessions_options){.max_per_user = 1, .keep_oldest = true});
    const pat_str member = log_in(S("ann")), guest = log_in(S(""));
    log_in_from(guest, S("ann"));
    EXPECT(login.refused && !login.found && touch(guest) && touch(member));
    EXPECT(touch(log_in_from(member, S("ann"))) && !touch(member));
}

TEST(an_evicted_session_holds_no_place, .rows = 2) {
    use((pat_sessions_options){.max_per_user = 2, .keep_oldest = row});
    log_in(S("ann"));
    const pat_str evicted = session_key(), living = log_in(S("ann"));
    on_key("DEL %b", evicted);
    EXPECT_INT(list(S("ann")), 1);
    EXPECT(touch(log_in(S("ann"))) && touch(living));
}

TEST(a_session_whose_index_was_evicted_ends_at_its_renewal, .rows = 2) {
    use((pat_sessions_options){.refresh_percent = PAT_OFF});
    const pat_str id = log_in(S("ann"));
    on_key("DEL %b", index_key());
    EXPECT(row ? !touch(id) : rotate(id).len == 0);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(a_full_server_still_lets_users_be_logged_out) {
    const pat_str id = log_in(S("ann"));
    log_in(S("ann"));
    db_set_full(true);
    RUN_FAILS(db, session_set(store, id, FIELDS({S("a"), S("b")}), NULL), PAT_EFULL);
    RUN_FAILS(db, session_login(store, id, S("ann"), NULL, 0, NULL), PAT_EFULL);
    EXPECT(list(S("ann")) == 2 && revoke_one(S("ann"), login.handle));
    EXPECT_INT(destroy_user(S("ann"), S("")), 1);
}
