/* Who is online. */
#include "support/test.h"

#define LOBBY S("lobby")
#define TIMEOUT_MS (30 * SECOND_MS)

static const pat_str key = {"chat:online{:lobby}", 19};
static fake_clock time_now;
static pat_presence *presence;

static void use(int64_t timeout_ms, pat_clock clock) {
    const pat_presence_options options = {.name = "chat", .timeout_ms = timeout_ms, .clock = clock};
    pat_presence_free(presence);
    presence = MUST_MAKE(pat_presence_new, &options);
}

static void setup(void) {
    use(TIMEOUT_MS, fake_clock_start(&time_now, NEW_YEAR_MS));
}

static void teardown(void) {
    pat_presence_free(presence);
    presence = NULL;
}

DEPLOYMENT_FIXTURE(setup, teardown)

typedef pat_op question(const pat_presence *presence, pat_str room, pat_str member, bool *answer);

static bool ask(question *what, const char *member) {
    bool answer;
    RUN_OK(db, what(presence, LOBBY, pat_cstr(member), &answer));
    return answer;
}

static int64_t online(void) {
    int64_t count;
    RUN_OK(db, presence_count(presence, LOBBY, &count));
    return count;
}

static int64_t stored(void) {
    return server_integer(db_owner(key), "ZCARD %s", key.ptr);
}

static void crowd_beats(int first, int end) {
    pat_op *const ops = allocate((size_t)(end - first) * sizeof *ops);
    for (int i = first; i < end; i++)
        ops[i - first] = presence_heartbeat(presence, LOBBY, pat_cstr(text("%d", i)), NULL);
    RUN_ALL_OK(db, ops, (size_t)(end - first));
    free(ops);
}

TEST(a_silent_member_times_out_while_another_stays) {
    pat_attendees page;
    EXPECT(ask(presence_heartbeat, "a") && ask(presence_heartbeat, "b"));
    EXPECT_STR(db_only_key(""), key);
    time_now.now_ms += TIMEOUT_MS - 1;
    EXPECT(!ask(presence_heartbeat, "b"));
    EXPECT_INT(online(), 2);
    time_now.now_ms += 1;
    EXPECT_INT(online(), 1);
    EXPECT(!ask(presence_is_online, "a") && ask(presence_is_online, "b"));
    RUN_OK(db, presence_list(presence, LOBBY, 0, 10, &page));
    EXPECT(page.count == 1 && page.total == 1 && page.cursor == 0);
    EXPECT_STR(page.attendees[0].member, S("b"));
    EXPECT_INT(page.attendees[0].remaining_ms, TIMEOUT_MS - 1);
    pat_attendees_clear(&page);
    EXPECT(ask(presence_heartbeat, "a"));
}

TEST(leaving_is_immediate) {
    pat_attendees page;
    ask(presence_heartbeat, "a");
    ask(presence_heartbeat, "b");
    EXPECT(ask(presence_leave, "a"));
    EXPECT(!ask(presence_leave, "a") && !ask(presence_is_online, "a"));
    time_now.now_ms += TIMEOUT_MS;
    EXPECT(!ask(presence_leave, "b"));
    EXPECT_INT(db_keys("").count, 0);
    RUN_OK(db, presence_list(presence, LOBBY, 0, 10, &page));
    EXPECT_ZEROED(page);
}

TEST(on_the_servers_clock_an_abandoned_room_goes_away) {
    use(20, (pat_clock){0});
    ask(presence_heartbeat, "a");
    WAIT_UNTIL(online() == 0);
    WAIT_UNTIL(db_ttl_ms(key) == -2);
}

TEST(a_short_timeout_cuts_nobody_else_short) {
    use(HOUR_MS, (pat_clock){0});
    ask(presence_heartbeat, "a");
    use(1, (pat_clock){0});
    ask(presence_heartbeat, "a");
    ask(presence_heartbeat, "b");
    WAIT_UNTIL(online() == 1);
    EXPECT(ask(presence_is_online, "a"));
    EXPECT(db_ttl_ms(key) > HOUR_MS - PATIENCE_MS);
}

TEST(native_commands_tell_who_is_online_as_the_script_does, .rows = 2) {
    const char *const members[] = {"here", "silent", "unknown", "here"};
    pat_client *const client = db_client_with(row ? "-multi" : "");
    pat_op ops[COUNT_OF(members)];
    bool answers[COUNT_OF(members)];
    use(HOUR_MS, (pat_clock){0});
    ask(presence_heartbeat, "here");
    use(1, (pat_clock){0});
    ask(presence_heartbeat, "silent");
    WAIT_UNTIL(online() == 1);
    for (int round = 0; round < 2; round++) { /* A connection's first transaction is a trial. */
        db_do("CONFIG RESETSTAT");
        for (size_t i = 0; i < COUNT_OF(ops); i++)
            ops[i] = presence_is_online(presence, LOBBY, pat_cstr(members[i]), &answers[i]);
        RUN_ALL_OK(client, ops, COUNT_OF(ops));
        EXPECT(answers[0] && !answers[1] && !answers[2] && answers[3]);
    }
    EXPECT_INT(db_calls("evalsha"), row);
    pat_client_free(client);
}

TEST(heartbeats_fuse_and_sweep_a_little_each) {
    crowd_beats(0, 1000);
    EXPECT(db_calls("evalsha") < 20);
    time_now.now_ms += TIMEOUT_MS;
    ask(presence_heartbeat, "new");
    EXPECT_BETWEEN(stored(), 900, 999);
    crowd_beats(900, 1000);
    EXPECT_INT(stored(), 101);
    EXPECT_INT(online(), 101);
}

TEST(pages_miss_nobody_who_keeps_beating) {
    enum { CROWD = 600 };
    int times[2 * CROWD] = {0}, pages = 0;
    int64_t cursor = 0;
    crowd_beats(CROWD, 2 * CROWD);
    time_now.now_ms += TIMEOUT_MS - 1;
    crowd_beats(0, CROWD);
    time_now.now_ms += 1;
    do {
        pat_attendees page;
        RUN_OK(db, presence_list(presence, LOBBY, cursor, 100, &page));
        EXPECT_INT(page.total, CROWD);
        for (size_t i = 0; i < page.count; i++)
            times[strtoul(page.attendees[i].member.ptr, NULL, 10) % COUNT_OF(times)]++;
        cursor = page.cursor;
        pat_attendees_clear(&page);
        time_now.now_ms += 1;
        crowd_beats(pages, pages + 1);
        pages++;
    } while (cursor != 0);
    EXPECT(pages > 3);
    for (int i = 0; i < 2 * CROWD; i++)
        EXPECT_INT(times[i] > 0, i < CROWD);
}

TEST(fused_heartbeats_match_a_model) {
    enum { MEMBERS = 60, BURST = 12 };
    int64_t deadlines[MEMBERS] = {0};
    rng random = rng_new(1);
    for (int round = 0; round < 200; round++) {
        pat_op ops[BURST];
        bool answers[BURST], wanted[BURST];
        time_now.now_ms +=
            rng_between(&random, 0, 4) * (round % 9 ? TIMEOUT_MS / 30 : TIMEOUT_MS / 4);
        const int64_t now = time_now.now_ms;
        for (int i = 0; i < BURST; i++) {
            const int64_t who = rng_between(&random, 0, MEMBERS - 1);
            const pat_str member = pat_cstr(text("%d", (int)who));
            const bool leaves = rng_chance(&random, 5);
            wanted[i] = (deadlines[who] > now) == leaves;
            deadlines[who] = leaves ? 0 : now + TIMEOUT_MS;
            ops[i] = (leaves ? presence_leave : presence_heartbeat)(presence, LOBBY, member,
                                                                    &answers[i]);
        }
        RUN_ALL_OK(db, ops, BURST);
        EXPECT(memcmp(answers, wanted, sizeof answers) == 0);
        int64_t count = 0;
        for (int who = 0; who < MEMBERS; who++)
            count += deadlines[who] > now;
        EXPECT_INT(online(), count);
    }
}

TEST(a_full_server_takes_nobody_offline) {
    ask(presence_heartbeat, "a");
    db_set_full(true);
    time_now.now_ms += TIMEOUT_MS - 1;
    EXPECT(!ask(presence_heartbeat, "a"));
    time_now.now_ms += 1;
    EXPECT_INT(online(), 1);
    EXPECT(ask(presence_leave, "a"));
}

TEST(bad_input_and_other_data_are_errors) {
    const pat_str broken = {NULL, 1};
    const pat_op ops[] = {presence_heartbeat(NULL, LOBBY, LOBBY, NULL),
                          presence_heartbeat(presence, broken, LOBBY, NULL),
                          presence_leave(presence, LOBBY, broken, NULL),
                          presence_is_online(presence, LOBBY, broken, NULL),
                          presence_count(presence, broken, NULL),
                          presence_list(presence, LOBBY, -1, 1, NULL),
                          presence_list(presence, LOBBY, 0, 0, NULL),
                          presence_list(presence, LOBBY, 0, PAT_MAX_BATCH + 1, NULL)};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        RUN_FAILS(db, ops[i], PAT_EINVAL);
    MUST_REFUSE(pat_presence_new, NULL);
    MUST_REFUSE(pat_presence_new, &(pat_presence_options){.name = "a", .timeout_ms = PAT_OFF});
    server_do(db_owner(key), "SET %s text", key.ptr);
    RUN_FAILS(db, presence_heartbeat(presence, LOBBY, LOBBY, NULL), PAT_EDATA);
    RUN_FAILS(db, presence_list(presence, LOBBY, 0, 1, NULL), PAT_EDATA);
}
