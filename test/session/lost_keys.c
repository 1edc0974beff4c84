/* Each key disappears in turn, by eviction or by hand. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static bool is_found_by(int operation, pat_str id) {
    switch (operation) {
    case 0:
        return touch(id);
    case 1:
        return peek(id);
    case 2:
        return rotate(id).len > 0;
    case 3:
        return set(id, S("a"), S("b"));
    default:
        return field_of(log_in_from(id, S("ann")), "role").ptr != NULL;
    }
}

TEST(with_strict_logout_a_lost_index_hides_no_session, .rows = 5) {
    use((pat_sessions_options){.strict_logout = true});
    const pat_str id = log_in(S("ann")), key = session_key();
    EXPECT(set(id, S("role"), S("admin")));
    on_key("DEL %b", index_key());
    EXPECT_INT(destroy_user(S("ann"), S("")), 0);
    const pat_str later = log_in(S("ann"));
    EXPECT(!is_found_by(row, id) && touch(later));
    EXPECT_INT(db_ttl_ms(key), -2);
}

TEST(strict_logout_does_not_mistake_a_rotation_for_a_loss) {
    use((pat_sessions_options){.strict_logout = true});
    for (int steps = 0; steps < 3; steps++) {
        const pat_str id = log_in(S("ann"));
        bool found;
        pat_session_clear(&seen);
        interrupt_after(steps, session_touch(store, id, &seen), session_rotate(store, id, NULL));
        interrupt_after(steps, session_set(store, seen.id, FIELDS({S("a"), S("b")}), &found),
                        session_rotate(store, seen.id, NULL));
        EXPECT(seen.found && found);
        EXPECT_STR(field_of(id, "a"), S("b"));
    }
}

/* Leaves every kind of key, and gives the texts that then lead to ann's sessions. */
static void make_every_key(pat_str ways_in[4]) {
    const pat_str cookie = S("0123456789abcdef"), key = S("old:0123456789abcdef");
    on_key("HSET %b user ann", key);
    EXPECT(touch(cookie));
    ways_in[0] = cookie;
    ways_in[1] = lasting(seen.id);
    const pat_str guest = log_in(S(""));
    EXPECT(set(guest, S("cart"), S("3")));
    ways_in[2] = log_in_from(guest, S("ann"));
    ways_in[3] = rotate(ways_in[2]);
    RUN_OK(db, session_set_user(store, S("ann"), FIELDS({S("role"), S("none")}), NULL));
}

TEST(whichever_key_is_lost_nothing_fails_and_a_strict_logout_holds) {
    use((pat_sessions_options){
        .strict_logout = true, .import_template = "old:<subject>", .import_user_field = "user"});
    for (size_t lost = 0, count = 1; lost < count; lost++) {
        pat_str ways_in[4];
        db_do("FLUSHALL");
        make_every_key(ways_in);
        const key_list stored = db_keys("");
        count = stored.count;
        EXPECT_INT(count, 8);
        on_key("DEL %b", stored.keys[lost]);
        list(S("ann"));
        destroy_user(S("ann"), S(""));
        for (size_t i = 0; i < COUNT_OF(ways_in); i++)
            EXPECT(!touch(ways_in[i]));
        EXPECT(touch(log_in(S("ann"))));
    }
}
