/* Appending and reading, without a group. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_str range(pat_stream_id after, pat_stream_id until, size_t max) {
    return FETCH(stream_range(orders, after, until, max, &got));
}

TEST(a_range_replays_page_by_page) {
    const pat_stream_id a = append("a"), b = append("b"), c = append("c"), end = pat_stream_end();
    EXPECT_STR(range(pat_stream_start(), end, 2), S("a:0 b:0 "));
    const pat_stream_id next = got.last;
    EXPECT_STR(range(next, end, 2), S("c:0 "));
    EXPECT_STR(range(c, end, 2), S(""));
    EXPECT_INT(pat_stream_id_compare(got.last, c), 0);
    EXPECT_STR(range(a, b, 9), S("b:0 "));
    EXPECT_STR(range(c, a, 9), S(""));
    EXPECT_STR(range(end, end, 9), S(""));
    EXPECT_STR(FETCH(stream_latest(orders, 2, &got)), S("b:0 c:0 "));
    EXPECT_INT(pat_stream_id_compare(got.last, c), 0);
}

TEST(fields_are_any_bytes_and_other_programs_share_the_key) {
    const pat_field fields[] = {{S("a\0b"), S("\r\n\0")}, {S("body"), S("")}};
    use_stream((pat_stream_options){.name = "{x}y", .payload_field = "body"});
    server_do(db_owner(S("{x}y")), "XADD {x}y 5-18446744073709551615 who them");
    RUN_OK(db, stream_append_fields(orders, fields, 2, NULL));
    RUN_OK(db, stream_latest(orders, 9, &got));
    EXPECT_INT(got.count, 2);
    EXPECT(got.entries[0].id.ms == 5 && got.entries[0].id.seq == UINT64_MAX);
    EXPECT(got.entries[0].payload.ptr == NULL);
    EXPECT_STR(pat_stream_field(&got.entries[0], "who"), S("them"));
    EXPECT_INT(got.entries[1].field_count, 2);
    EXPECT_STR(got.entries[1].fields[0].name, fields[0].name);
    EXPECT_STR(got.entries[1].fields[0].value, fields[0].value);
    EXPECT_STR(got.entries[1].payload, S(""));
}

TEST(a_cap_drops_the_oldest, .rows = 2) {
    use_stream((pat_stream_options){.max_length = 10, .approximate = row});
    append_many(350);
    EXPECT_INT(length(), row ? 50 : 10);
    EXPECT_STR(FETCH(stream_latest(orders, 1, &got)), S("349:0 "));
}

static void append_after_a_slice(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(db_calls("xread") >= 2);
    append("new");
}

TEST(following_from_the_end_waits_for_what_is_new, .threaded = true) {
    const pat_stream_id old = append("old");
    thread_group *const producer = threads_start(1, append_after_a_slice, NULL);
    EXPECT_STR(FETCH(stream_follow(orders, pat_stream_end(), 9, HOUR_MS, &got)), S("new:0 "));
    threads_join(producer);
    const pat_stream_id newest = got.last;
    EXPECT_STR(FETCH(stream_follow(orders, pat_stream_end(), 9, 20, &got)), S(""));
    EXPECT_INT(pat_stream_id_compare(got.last, newest), 0);
    EXPECT_STR(FETCH(stream_follow(orders, old, 9, 0, &got)), S("new:0 "));
}

TEST(a_missing_stream_is_empty_and_looking_makes_no_key) {
    int64_t removed;
    bool found;
    EXPECT_STR(range(pat_stream_start(), pat_stream_end(), 1), S(""));
    EXPECT_STR(FETCH(stream_follow(orders, pat_stream_end(), 1, 0, &got)), S(""));
    EXPECT_INT(length(), 0);
    RUN_OK(db, stream_trim(orders, 1, &removed));
    RUN_OK(db, stream_destroy_group(orders, GROUP, &found));
    EXPECT(removed == 0 && !found);
    EXPECT_INT(db_keys("").count, 0);
}

TEST(ids_go_to_text_and_back) {
    const char *const bad[] = {"",      "1",    "1-",  "-1",
                               "1-2-3", "+1-2", "1-x", "18446744073709551616-0"};
    char buffer[PAT_STREAM_ID_SIZE];
    pat_stream_id id;
    EXPECT(pat_stream_id_parse(pat_cstr(pat_stream_id_format(pat_stream_end(), buffer)), &id));
    EXPECT_INT(pat_stream_id_compare(id, pat_stream_end()), 0);
    EXPECT(pat_stream_id_compare((pat_stream_id){1, 9}, (pat_stream_id){2, 0}) < 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT(!pat_stream_id_parse(pat_cstr(bad[i]), &id) && id.ms == 0);
}

TEST(bad_arguments_and_foreign_keys_are_refused) {
    const pat_field large = {S("ab"), S("cde")}, broken = {S("a"), {NULL, 1}};
    const pat_stream_id start = pat_stream_start();
    MUST_REFUSE(pat_stream_new, &(pat_stream_options){0});
    MUST_REFUSE(pat_stream_new, &(pat_stream_options){.name = "a", .max_length = -2});
    use_stream((pat_stream_options){.max_payload = 4});
    RUN_OK(db, stream_append(orders, S("1234"), NULL));
    EXPECT_MENTIONS(RUN_FAILS(db, stream_append(orders, S("12345"), NULL), PAT_EINVAL),
                    "max_payload");
    RUN_FAILS(db, stream_append_fields(orders, &large, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, stream_append_fields(orders, &broken, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, stream_append_fields(orders, &large, 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, stream_latest(NULL, 1, &got), PAT_EINVAL);
    RUN_FAILS(db, stream_latest(orders, 0, &got), PAT_EINVAL);
    RUN_FAILS(db, stream_read(orders, S(""), ANN, 1, 0, &got), PAT_EINVAL);
    RUN_FAILS(db, stream_read(orders, GROUP, ANN, 1, -1, &got), PAT_EINVAL);
    RUN_FAILS(db, stream_claim(orders, GROUP, ANN, -1, start, 1, &got), PAT_EINVAL);
    RUN_FAILS(db, stream_ack(orders, GROUP, NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(db, stream_bury(orders, GROUP, &(pat_stream_entry){0}, orders, S("")), PAT_EINVAL);
    EXPECT_INT(length(), 1);

    server_do(db_owner(S(KEY)), "SET %s text", KEY);
    RUN_FAILS(db, stream_append(orders, S("x"), NULL), PAT_EDATA);
    RUN_FAILS(db, stream_create_group(orders, GROUP, start, NULL), PAT_EDATA);
    RUN_FAILS(db, stream_recover(orders, GROUP, ANN, start, 1, &got), PAT_EDATA);
    RUN_FAILS(db, stream_trim(orders, 0, NULL), PAT_EDATA);
    RUN_FAILS(db, stream_stats(orders, NULL), PAT_EDATA);
}

TEST(a_replay_from_a_moment_starts_after_the_millisecond_before) {
    server_do(db_owner(S(KEY)), "XADD %s 6-3 payload early", KEY);
    server_do(db_owner(S(KEY)), "XADD %s 7-0 payload first", KEY);
    const pat_stream_id before = {7 - 1, UINT64_MAX};
    EXPECT_STR(FETCH(stream_range(orders, before, pat_stream_end(), 9, &got)), S("first:0 "));
    EXPECT_STR(FETCH(stream_follow(orders, before, 9, 0, &got)), S("first:0 "));
}
