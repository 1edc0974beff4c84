#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

static int64_t add(pat_str id, pat_str name, int64_t delta) {
    pat_session_sum sum;
    RUN_OK(db, session_add(store, id, name, delta, &sum));
    EXPECT(sum.found);
    return sum.value;
}

TEST(a_slow_request_brings_no_session_back) {
    const pat_str id = log_in(S("ann"));
    pat_session_sum sum;
    pat_session_taken taken;
    bool found;
    EXPECT(touch(id) && destroy(id) && !set(id, S("a"), S("b")));
    RUN_OK(db, session_add(store, id, S("n"), 1, &sum));
    RUN_OK(db, session_take(store, id, S("n"), &taken));
    RUN_OK(db, session_remove(store, id, &S("n"), 1, &found));
    EXPECT(!sum.found && !taken.found && !found && rotate(id).len == 0);
    EXPECT_INT(db_keys("").count, 0);
}

static void write_own_field(size_t index, void *id) {
    EXPECT(set(*(pat_str *)id, pat_cstr(text("field%zu", index)), S("kept")));
    for (int i = 0; i < 25; i++)
        add(*(pat_str *)id, S("cart"), 1);
}

TEST(parallel_writes_are_all_kept, .threaded = true) {
    pat_str id = log_in(S("ann"));
    threads_join(threads_start(4, write_own_field, &id));
    for (int i = 0; i < 4; i++)
        EXPECT_STR(field_of(id, text("field%d", i)), S("kept"));
    EXPECT_STR(field_of(id, "cart"), S("100"));
}

TEST(no_name_or_value_reaches_the_stores_own_data) {
    const pat_str names[] = {S("t"),  S("u"),  S("n"),   S(""),          S("."),
                             S(".t"), S("\0"), S("1:t"), S("0123456789")};
    const pat_str id = log_in(S("ann")), value = S("uaaaaaaaaaaaaaaaaaaaaaaroot");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        EXPECT_INT(add(id, names[i], 7), 7);
        EXPECT(set(id, names[i], value) && peek(id));
        EXPECT_INT(seen.field_count, 1);
        EXPECT_STR(seen.fields[0].name, names[i]);
        EXPECT_STR(seen.fields[0].value, value);
        RUN_OK(db, session_remove(store, id, &names[i], 1, NULL));
        EXPECT(peek(id) && pat_session_csrf_matches(&seen, login.csrf_token));
        EXPECT_STR(seen.user, S("ann"));
        EXPECT_INT(seen.field_count, 0);
    }
    expect_every_key_to_expire();
}

TEST(sums_are_exact_and_a_refused_one_changes_nothing) {
    const pat_str id = log_in(S(""));
    EXPECT_INT(add(id, S("n"), INT64_MAX - 1), INT64_MAX - 1);
    EXPECT_INT(add(id, S("n"), 1), INT64_MAX);
    RUN_FAILS(db, session_add(store, id, S("n"), 1, NULL), PAT_ERANGE);
    EXPECT_STR(field_of(id, "n"), S("9223372036854775807"));
    EXPECT_INT(add(id, S("n"), INT64_MIN), -1);
    EXPECT(set(id, S("n"), S("1.5")));
    RUN_FAILS(db, session_add(store, id, S("n"), 1, NULL), PAT_EDATA);
    EXPECT_STR(field_of(id, "n"), S("1.5"));
    EXPECT(set(id, S("n"), S("41")));
    EXPECT_INT(add(id, S("n"), 1), 42);
}

TEST(only_one_request_takes_a_field, .rows = 2) {
    const pat_str id = log_in(S("")), message = row ? S("Saved\0.") : S("");
    pat_session_taken first, second;
    EXPECT(set(id, S("flash"), message));
    pat_op both[] = {session_take(store, id, S("flash"), &first),
                     session_take(store, id, S("flash"), &second)};
    RUN_ALL_OK(db, both, COUNT_OF(both));
    EXPECT(first.found && first.value.ptr && second.found && !second.value.ptr);
    EXPECT_STR(first.value, message);
    pat_session_taken_clear(&first);
}

TEST(a_write_past_the_limit_is_refused_whole) {
    const pat_str id = log_in(S("")), large = pat_cstr(text("%0*d", 65536 - 3, 0));
    EXPECT(set(id, S("a"), large));
    RUN_FAILS(db, session_set(store, id, FIELDS({S("b"), S("")}, {S("c"), S("1")}), NULL),
              PAT_ERANGE);
    RUN_FAILS(db, session_set(store, id, FIELDS({S("four"), large}), NULL), PAT_EINVAL);
    RUN_FAILS(db, session_create(store, S(""), FIELDS({S("four"), large}), NULL), PAT_EINVAL);
    RUN_FAILS(db, session_add(store, id, S("n"), 10, NULL), PAT_ERANGE);
    EXPECT(peek(id) && seen.field_count == 1);
    EXPECT_INT(add(id, S("n"), 9), 9);
    RUN_FAILS(db, session_add(store, id, S("n"), 1, NULL), PAT_ERANGE);
    EXPECT_STR(field_of(id, "n"), S("9"));
}

TEST(a_session_over_a_lowered_limit_may_shrink) {
    const pat_str id = log_in(S(""));
    EXPECT(set(id, S("a"), S("123456789")) && set(id, S("b"), S("123456789")));
    use((pat_sessions_options){.max_bytes = 10});
    EXPECT(set(id, S("a"), S("1")));
    RUN_FAILS(db, session_set(store, id, FIELDS({S("a"), S("12")}), NULL), PAT_ERANGE);
}

TEST(the_largest_batch_of_fields_is_written_and_carried_over) {
    static pat_field fields[PAT_MAX_BATCH];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = (pat_field){pat_cstr(text("%zu", i)), S("x")};
    const pat_str id = log_in(S(""));
    /* A managed service refuses so large a write, but the login must still carry it all over. */
    const size_t part = db_is_managed() ? 1000 : COUNT_OF(fields);
    for (size_t done = 0; done < COUNT_OF(fields); done += part)
        RUN_OK(db, session_set(store, id, fields + done, part, NULL));
    log_in_from(id, S("ann"));
    EXPECT_INT(login.field_count, COUNT_OF(fields));
}

TEST(of_fields_with_one_name_the_last_counts) {
    use((pat_sessions_options){.max_bytes = 12});
    RUN_OK(db, session_create(store, S(""), FIELDS({S("a"), S("1234")}, {S("a"), S("5")}), &login));
    EXPECT_INT(login.field_count, 1);
    EXPECT_STR(pat_session_field(&login, "a"), S("5"));
    RUN_OK(db, session_set(store, login.id, FIELDS({S("b"), S("1234")}, {S("b"), S("6")}), NULL));
    EXPECT_STR(field_of(login.id, "b"), S("6"));
    EXPECT(set(login.id, S("c"), S("1234567")));
    RUN_FAILS(db, session_set(store, login.id, FIELDS({S("d"), S("")}), NULL), PAT_ERANGE);
}

TEST(writes_that_wait_together_are_fused) {
    enum { WRITES = 10 };
    const pat_str id = log_in(S("ann"));
    pat_session_sum sums[WRITES];
    pat_op ops[WRITES];
    db_do("CONFIG RESETSTAT");
    for (int i = 0; i < WRITES; i++)
        ops[i] = session_add(store, id, S("n"), 3, &sums[i]);
    RUN_ALL_OK(db, ops, WRITES);
    EXPECT_INT(db_calls("evalsha"), 1);
    for (int i = 0; i < WRITES; i++)
        EXPECT_INT(sums[i].value, 3 * (i + 1));
}

TEST(the_limit_follows_any_series_of_writes) {
    enum { LIMIT = 60 };
    static const char *const names[] = {"", "a", "123456789", "1234567890"};
    size_t sizes[COUNT_OF(names)] = {0}, total = 0;
    rng random = rng_new(1);
    use((pat_sessions_options){.max_bytes = LIMIT});
    pat_str id = log_in(S("ann"));
    for (int i = 0; i < 600; i++) {
        const int64_t which = rng_between(&random, 0, COUNT_OF(names) - 1);
        const pat_str name = pat_cstr(names[which]);
        char bytes[30];
        const pat_str value = {bytes, (size_t)rng_between(&random, 0, sizeof bytes)};
        size_t size = name.len + value.len;
        rng_fill(&random, bytes, sizeof bytes);
        if (rng_chance(&random, 5))
            id = log_in_from(id, S("ann"));
        if (rng_chance(&random, 20)) {
            RUN_OK(db, session_take(store, id, name, NULL));
            size = 0;
        } else if (total - sizes[which] + size > LIMIT) {
            RUN_FAILS(db, session_set(store, id, FIELDS({name, value}), NULL), PAT_ERANGE);
            continue;
        } else {
            EXPECT(set(id, name, value));
            EXPECT_STR(field_of(id, name.ptr), value);
        }
        total += size - sizes[which];
        sizes[which] = size;
    }
}
