/* Each option is raised and lowered while a session is live. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static const struct {
    pat_sessions_options before, after;
    int64_t ttl_minutes; /* What the first touch then leaves, before jitter. */
} timeouts[] = {
    {{.idle_ms = 10 * MINUTE_MS}, {.idle_ms = 40 * MINUTE_MS}, 40},
    {{.idle_ms = 10 * MINUTE_MS}, {.idle_ms = PAT_OFF}, 24 * 60},
    {{.idle_ms = 40 * MINUTE_MS}, {.idle_ms = 10 * MINUTE_MS}, 10},
    {{.idle_ms = PAT_OFF}, {.idle_ms = 10 * MINUTE_MS}, 10},
    {{.absolute_ms = 5 * MINUTE_MS}, {.absolute_ms = 20 * MINUTE_MS}, 20},
    {{.absolute_ms = 5 * MINUTE_MS}, {.absolute_ms = PAT_OFF}, 30},
    {{.absolute_ms = PAT_OFF}, {.absolute_ms = 5 * MINUTE_MS}, 5},
    {{.idle_ms = PAT_OFF}, {.idle_ms = PAT_OFF, .absolute_ms = 9 * DAY_MS}, 9 * 24 * 60},
    {{.refresh_percent = PAT_OFF, .jitter_percent = 99}, {.jitter_percent = PAT_OFF}, 30},
    {{.jitter_percent = PAT_OFF}, {.jitter_percent = 50}, 30},
};

TEST(a_changed_timeout_applies_at_the_next_touch, .rows = COUNT_OF(timeouts)) {
    const int64_t ttl_ms = timeouts[row].ttl_minutes * MINUTE_MS;
    use(timeouts[row].before);
    const pat_str id = log_in(S("ann"));
    use(timeouts[row].after);
    EXPECT(touch(id));
    EXPECT_BETWEEN(seen.ttl_ms, ttl_ms * 9 / 10, ttl_ms);
    EXPECT_BETWEEN(db_ttl_ms(session_key()), ttl_ms * 8 / 10, seen.ttl_ms);
    EXPECT(db_ttl_ms(index_key()) >= db_ttl_ms(session_key()) - 1);
    db_do("CONFIG RESETSTAT");
    EXPECT(touch(id));
    EXPECT_INT(db_calls("hset"), 0);
}

TEST(an_active_user_outlives_the_old_idle_timeout, .rows = 2) {
    use((pat_sessions_options){.idle_ms = 10 * MINUTE_MS});
    const pat_str id = log_in(S(""));
    use((pat_sessions_options){.idle_ms = row ? 40 * MINUTE_MS : PAT_OFF});
    for (int i = 0; i < 40; i++) {
        let_pass(MINUTE_MS / 2);
        EXPECT(touch(id));
    }
}

TEST(refresh_percent_and_rotate_ms_apply_at_once) {
    const pat_str id = log_in(S(""));
    let_pass(10 * MINUTE_MS);
    use((pat_sessions_options){.refresh_percent = 90, .rotate_ms = HOUR_MS});
    EXPECT(touch(id) && seen.renewed_ms == seen.created_ms);
    use((pat_sessions_options){.refresh_percent = 10});
    EXPECT(touch(id) && seen.renewed_ms > seen.created_ms && !seen.id_changed);
    use((pat_sessions_options){.rotate_ms = MINUTE_MS});
    EXPECT(touch(id) && seen.id_changed);
}

TEST(a_lower_grace_shortens_one_that_is_running_and_a_higher_one_leaves_it) {
    use((pat_sessions_options){.grace_ms = 10 * MINUTE_MS});
    const pat_str old = log_in(S("")), key = session_key(), successor = rotate(old);
    use((pat_sessions_options){.grace_ms = 20 * MINUTE_MS});
    EXPECT(touch(old));
    EXPECT_BETWEEN(db_ttl_ms(key), 9 * MINUTE_MS, 10 * MINUTE_MS);
    use((pat_sessions_options){.grace_ms = 30});
    WAIT_UNTIL(!touch(old));
    EXPECT(touch(successor));
}

TEST(max_per_user_applies_at_the_next_login) {
    use((pat_sessions_options){.max_per_user = 2});
    const pat_str first = log_in(S("ann"));
    log_in(S("ann"));
    use((pat_sessions_options){.max_per_user = 4});
    log_in(S("ann"));
    const pat_str last = log_in(S("ann"));
    use((pat_sessions_options){.max_per_user = 2, .keep_oldest = true});
    log_in(S("ann"));
    EXPECT(login.refused && touch(first) && list(S("ann")) == 4);
    use((pat_sessions_options){.max_per_user = 2});
    EXPECT(touch(log_in(S("ann"))) && touch(last) && list(S("ann")) == 2);
}

TEST(a_session_over_a_lower_max_bytes_may_shrink_but_not_grow) {
    const pat_str id = log_in(S("ann"));
    EXPECT(set(id, S("a"), S("0123456789")) && set(id, S("b"), S("0123456789")));
    use((pat_sessions_options){.max_bytes = 10});
    RUN_FAILS(db, session_set(store, id, FIELDS({S("c"), S("")}), NULL), PAT_ERANGE);
    EXPECT(touch(id) && set(id, S("a"), S("0")));
    use((pat_sessions_options){.max_bytes = 14});
    EXPECT(set(id, S("c"), S("")));
}

TEST(strict_logout_can_be_turned_on_and_off) {
    const pat_str before = log_in(S("ann")), guest = log_in(S(""));
    use((pat_sessions_options){.strict_logout = true});
    const pat_str during = log_in(S("ann"));
    EXPECT(touch(before) && touch(guest) && set(before, S("a"), S("b")));
    use((pat_sessions_options){0});
    EXPECT(touch(during));
}
