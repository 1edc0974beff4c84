/* Groups, by their operations. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static int64_t ack(pat_str group, pat_stream_id id) {
    int64_t acked;
    RUN_OK(db, stream_ack(orders, group, &id, 1, &acked));
    return acked;
}

static pat_str claim(pat_str name, int64_t idle_ms) {
    return FETCH(stream_claim(orders, GROUP, name, idle_ms, pat_stream_start(), 9, &got));
}

static pat_str recover(pat_str name) {
    return FETCH(stream_recover(orders, GROUP, name, pat_stream_start(), 9, &got));
}

static void backdate(pat_str name, pat_stream_id id) {
    char id_text[PAT_STREAM_ID_SIZE];
    server_do(db_owner(S(KEY)), "XCLAIM %s %s %s 0 %s IDLE %d JUSTID", KEY, GROUP.ptr, name.ptr,
              pat_stream_id_format(id, id_text), 2 * HOUR_MS);
}

static int64_t trim(int64_t keep_ms) {
    int64_t removed;
    RUN_OK(db, stream_trim(orders, keep_ms, &removed));
    return removed;
}

TEST(each_group_gets_each_entry_once) {
    bool created, found;
    const pat_stream_id a = append("a");
    EXPECT_MENTIONS(RUN_FAILS(db, stream_read(orders, GROUP, ANN, 1, 0, &got), PAT_ESERVER),
                    "stream_create_group");
    make_group();
    RUN_OK(db, stream_create_group(orders, S("late"), pat_stream_end(), &created));
    EXPECT(created);
    RUN_OK(db, stream_create_group(orders, GROUP, pat_stream_end(), &created));
    EXPECT(!created);
    append("b");
    EXPECT_STR(read_as(ANN, 1), S("a:1 "));
    EXPECT_STR(read_as(BOB, 9), S("b:1 "));
    EXPECT_STR(FETCH(stream_read(orders, GROUP, ANN, 1, 150, &got)), S(""));
    EXPECT_STR(FETCH(stream_read(orders, S("late"), ANN, 9, HOUR_MS, &got)), S("b:1 "));
    EXPECT_INT(ack(GROUP, a), 1);
    EXPECT_INT(ack(GROUP, a), 0);
    RUN_OK(db, stream_ack(orders, GROUP, NULL, 0, NULL));
    EXPECT_INT(group_stats().pending, 1);
    RUN_OK(db, stream_destroy_group(orders, GROUP, &found));
    EXPECT(found);
}

TEST(only_idle_entries_are_claimed_and_only_own_ones_recovered) {
    int64_t count;
    make_group();
    const pat_stream_id ids[] = {append("a"), append("b"), append("c")};
    read_as(ANN, 9);
    for (size_t i = 1; i < 3; i++)
        backdate(ANN, ids[i]);
    RUN_OK(db, stream_extend(orders, GROUP, BOB, &ids[1], 1, &count));
    EXPECT_INT(count, 0);
    RUN_OK(db, stream_extend(orders, GROUP, ANN, &ids[2], 1, &count));
    EXPECT_INT(count, 1);
    EXPECT_STR(claim(BOB, HOUR_MS), S("b:2 "));
    EXPECT_STR(claim(BOB, HOUR_MS), S(""));
    EXPECT_STR(recover(ANN), S("a:2 c:2 "));
    EXPECT_STR(recover(BOB), S("b:3 "));

    RUN_OK(db, stream_remove_consumer(orders, GROUP, BOB, &count));
    EXPECT(count == 1 && group_stats().consumers == 2);
    ack(GROUP, ids[1]);
    RUN_OK(db, stream_remove_consumer(orders, GROUP, BOB, &count));
    EXPECT(count == 0 && group_stats().consumers == 1);
}

TEST(a_claim_looks_through_many_pending_entries_in_steps) {
    make_group();
    append_many(2500);
    read_as(ANN, 2500);
    backdate(ANN, got.last);
    const int64_t before = db_calls("evalsha");
    EXPECT_STR(claim(BOB, HOUR_MS), S("2499:2 "));
    EXPECT_INT(db_calls("evalsha") - before, 3);
}

TEST(a_trimmed_pending_entry_is_reported_until_it_is_acknowledged) {
    use_stream((pat_stream_options){.max_length = 2});
    make_group();
    const pat_stream_id a = append("a");
    append("b");
    read_as(ANN, 9);
    append("c");
    RUN_OK(db, stream_extend(orders, GROUP, ANN, &a, 1, NULL));
    EXPECT_STR(recover(ANN), S("lost b:2 "));
    EXPECT_STR(claim(BOB, 0), S("lost b:3 "));
    EXPECT_INT(ack(GROUP, got.entries[0].id), 1);
    EXPECT_STR(claim(BOB, 0), S("b:4 "));
}

TEST(a_trim_spares_what_some_group_still_needs) {
    const pat_stream_id a = append("a"), b = append("b"), c = append("c");
    EXPECT_INT(trim(0), 0);
    make_group();
    RUN_OK(db, stream_create_group(orders, S("other"), b, NULL));
    EXPECT_INT(trim(0), 0);
    read_as(ANN, 9);
    ack(GROUP, a);
    ack(GROUP, c);
    EXPECT_INT(trim(HOUR_MS), 0);
    EXPECT_INT(trim(0), 1);
    ack(GROUP, b);
    EXPECT_INT(trim(0), 1);
    EXPECT_STR(FETCH(stream_read(orders, S("other"), ANN, 9, 0, &got)), S("c:1 "));
    ack(S("other"), c);
    EXPECT_INT(trim(0), 1);
    EXPECT_INT(group_stats().pending, 0);
}

TEST(a_trim_orders_ids_as_numbers_and_can_go_by_age_alone) {
    const char *const ids[] = {"1-0", "9-9", "9-10", "10-0"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        server_do(db_owner(S(KEY)), "XADD %s %s payload x", KEY, ids[i]);
    append("now");
    for (uint64_t i = 0; i < 3; i++)
        RUN_OK(db,
               stream_create_group(orders, pat_cstr(ids[i]), ((pat_stream_id){9, 10 - i}), NULL));
    EXPECT_INT(trim(0), 1);
    for (size_t i = 0; i < 3; i++)
        RUN_OK(db, stream_destroy_group(orders, pat_cstr(ids[i]), NULL));
    EXPECT_INT(trim(HOUR_MS), 3);
}

TEST(a_long_trim_takes_steps) {
    append_many(25050);
    RUN_OK(db, stream_create_group(orders, GROUP, pat_stream_end(), NULL));
    append_many(2000);
    const pat_stream_group group = group_stats();
    EXPECT(group.lag == 2000 && !group.lag_exact);
    const int64_t before = db_calls("evalsha");
    EXPECT_INT(trim(0), 25050);
    EXPECT(db_calls("evalsha") - before >= 3);
    EXPECT_INT(length(), 2000);
}

TEST(lag_is_exact_after_a_deletion_and_after_a_cap_overtakes) {
    pat_stream_info info;
    make_group();
    for (int i = 1; i <= 5; i++)
        server_do(db_owner(S(KEY)), "XADD %s %d-0 payload x", KEY, i);
    read_as(ANN, 1);
    server_do(db_owner(S(KEY)), "XDEL %s 4-0", KEY);
    RUN_OK(db, stream_stats(orders, &info));
    EXPECT(info.length == 4 && info.group_count == 1);
    EXPECT_STR(info.groups[0].name, GROUP);
    EXPECT(info.groups[0].lag == 3 && info.groups[0].lag_exact && info.groups[0].pending == 1);
    EXPECT(info.groups[0].lag_ms > HOUR_MS && info.groups[0].delivered.ms == 1);
    pat_stream_info_clear(&info);

    use_stream((pat_stream_options){.max_length = 30});
    append_many(100);
    EXPECT_INT(group_stats().lag, 30);
    read_as(ANN, 5);
    EXPECT_INT(group_stats().lag, 25);
    read_as(ANN, 99);
    EXPECT(group_stats().lag == 0 && group_stats().lag_ms == 0);
}

TEST(a_full_server_refuses_appends_and_still_lets_groups_work) {
    make_group();
    const pat_stream_id a = append("a");
    db_set_full(true);
    RUN_FAILS(db, stream_append(orders, S("b"), NULL), PAT_EFULL);
    EXPECT_STR(read_as(ANN, 9), S("a:1 "));
    EXPECT_STR(claim(BOB, 0), S("a:2 "));
    EXPECT_INT(ack(GROUP, a), 1);
    EXPECT_INT(trim(0), 1);
    EXPECT_INT(length(), 0);
}

TEST(a_lag_of_a_thousand_is_still_exact) {
    append("old");
    RUN_OK(db, stream_create_group(orders, GROUP, pat_stream_end(), NULL));
    append_many(1000);
    const pat_stream_group group = group_stats();
    EXPECT(group.lag == 1000 && group.lag_exact);
}

TEST(acks_without_a_result_are_merged_and_the_others_count_for_themselves) {
    enum { ENTRIES = 100, CALLS = 150 };
    bool acked[ENTRIES] = {false};
    int64_t counts[CALLS] = {0}, wanted[CALLS] = {0}, pending = ENTRIES;
    pat_op ops[CALLS];
    rng r = rng_new(1);
    make_group();
    append_many(ENTRIES);
    RUN_OK(db, stream_read(orders, GROUP, ANN, ENTRIES, 0, &got));
    for (size_t i = 0; i < CALLS; i++) {
        const int64_t entry = rng_between(&r, 0, ENTRIES - 1);
        const bool counted = rng_chance(&r, 10);
        ops[i] = stream_ack(orders, GROUP, &got.entries[entry].id, 1, counted ? &counts[i] : NULL);
        wanted[i] = counted && !acked[entry];
        pending -= !acked[entry];
        acked[entry] = true;
    }
    RUN_ALL_OK(db, ops, CALLS);
    EXPECT(db_calls("xack") < CALLS / 3 && memcmp(counts, wanted, sizeof counts) == 0);
    EXPECT_INT(group_stats().pending, pending);
}

TEST(thousands_of_entries_are_extended_and_acknowledged_in_one_call) {
    enum { ENTRIES = 4500 };
    static pat_stream_id ids[ENTRIES];
    int64_t count;
    make_group();
    append_many(ENTRIES);
    RUN_OK(db, stream_read(orders, GROUP, ANN, ENTRIES, 0, &got));
    for (size_t i = 0; i < ENTRIES; i++)
        ids[i] = got.entries[i].id;
    RUN_OK(db, stream_extend(orders, GROUP, ANN, ids, ENTRIES, &count));
    EXPECT_INT(count, ENTRIES);
    RUN_OK(db, stream_ack(orders, GROUP, ids, ENTRIES, &count));
    EXPECT(count == ENTRIES && group_stats().pending == 0);
}
