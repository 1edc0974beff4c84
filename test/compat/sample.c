/* The sample of format 1: every pattern, as release 1.0 stored it. */
#include "sample.h"

enum { ALGORITHMS = 4, BOARDS = 4 };

static fake_clock time_now;
static pat_ratelimit *limiters[ALGORITHMS], *lifelong;
static pat_sessions *sessions;
static pat_leaderboard *boards[BOARDS];
static pat_counter *counter;
static pat_uniques *uniques;
static pat_membership *sets;
static pat_presence *presence;
static pat_locks *locks;
static pat_semaphore *semaphore;
static pat_queue *queue;
static pat_list *list;
static pat_stream *stream;

static void open_limits_and_boards(pat_clock clock) {
    const pat_leaderboard_options styles[BOARDS] = {
        {.name = "s", .data_name = "s"},
        {.name = "s",
         .ties = PAT_TIES_EARLIEST,
         .ranking = PAT_RANK_DENSE,
         .period = PAT_WEEKLY,
         .zone.offset_minutes = 330,
         .clock = clock},
        {.name = "s", .lowest_wins = true, .ties = PAT_TIES_LATEST, .clock = clock},
        {.name = "s", .half_life_ms = HOUR_MS, .clock = clock}};
    for (int i = 0; i < BOARDS; i++)
        boards[i] = MUST_MAKE(pat_leaderboard_new, &styles[i]);
    for (int i = 0; i < ALGORITHMS; i++)
        limiters[i] = MUST_MAKE(pat_ratelimit_new,
                                &(pat_ratelimit_options){.name = "s",
                                                         .algorithm = (pat_ratelimit_algorithm)i,
                                                         .limit = 10,
                                                         .window_ms = MINUTE_MS,
                                                         .clock = clock,
                                                         .blocks = true,
                                                         .group = i % 2 ? "g" : NULL});
    lifelong =
        MUST_MAKE(pat_ratelimit_new, &(pat_ratelimit_options){.name = "s",
                                                              .algorithm = PAT_FIXED_WINDOW,
                                                              .limit = 10,
                                                              .window_ms = PAT_MAX_DURATION_MS});
}

void sample_open(void) {
    const pat_clock clock = fake_clock_start(&time_now, NEW_YEAR_MS);
    open_limits_and_boards(clock);
    sessions = MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "s",
                                                                   .idle_ms = DECADES_MS,
                                                                   .absolute_ms = DECADES_MS,
                                                                   .grace_ms = HOUR_MS});
    counter = MUST_MAKE(pat_counter_new,
                        &(pat_counter_options){.name = "s", .period = PAT_DAILY, .clock = clock});
    uniques = MUST_MAKE(pat_uniques_new,
                        &(pat_uniques_options){.name = "s", .period = PAT_HOURLY, .clock = clock});
    sets = MUST_MAKE(pat_membership_new,
                     &(pat_membership_options){.name = "s", .period = PAT_MONTHLY, .clock = clock});
    presence = MUST_MAKE(pat_presence_new, &(pat_presence_options){.name = "s", .clock = clock});
    locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "s", .lease_ms = DECADES_MS});
    semaphore =
        MUST_MAKE(pat_semaphore_new,
                  &(pat_semaphore_options){.name = "s", .permits = 1, .lease_ms = DECADES_MS});
    queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "s", .lease_ms = DECADES_MS});
    list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = "s:list"});
    stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "s:stream"});
}

void sample_close(void) {
    for (int i = 0; i < ALGORITHMS; i++)
        pat_ratelimit_free(limiters[i]);
    for (int i = 0; i < BOARDS; i++)
        pat_leaderboard_free(boards[i]);
    pat_ratelimit_free(lifelong);
    pat_sessions_free(sessions);
    pat_counter_free(counter);
    pat_uniques_free(uniques);
    pat_membership_free(sets);
    pat_presence_free(presence);
    pat_locks_free(locks);
    pat_semaphore_free(semaphore);
    pat_queue_free(queue);
    pat_list_free(list);
    pat_stream_free(stream);
}

static void write_limits(void) {
    for (int i = 0; i < ALGORITHMS; i++)
        RUN_OK(db, ratelimit_check(limiters[i], WHO, 7, NULL));
    RUN_OK(db, ratelimit_check(lifelong, WHO, 7, NULL));
    RUN_OK(db, ratelimit_block(limiters[0], S("bot"), PAT_FOREVER));
}

static void check_limits(void) {
    pat_verdict verdict;
    for (int i = 0; i <= ALGORITHMS; i++) {
        RUN_OK(db, ratelimit_check(i < ALGORITHMS ? limiters[i] : lifelong, WHO, 1, &verdict));
        EXPECT_INT(verdict.remaining, 2);
    }
    RUN_OK(db, ratelimit_check(limiters[0], S("bot"), 1, &verdict));
    EXPECT(verdict.blocked && verdict.never);
}

static void write_sessions(void) {
    const pat_field role = {S("role"), S("ad\0min")};
    pat_session first, rotated;
    RUN_OK(db, session_create(sessions, WHO, &role, 1, &first));
    RUN_OK(db, session_add(sessions, first.id, S("cart"), 2, NULL));
    RUN_OK(db, session_rotate(sessions, first.id, &rotated));
    RUN_OK(db, session_create(sessions, WHO, NULL, 0, NULL));
    note("old id", first.id.ptr);
    note("id", rotated.id.ptr);
    note("csrf", first.csrf_token.ptr);
    pat_session_clear(&first);
    pat_session_clear(&rotated);
}

static void check_sessions(void) {
    pat_session session;
    pat_session_sum cart;
    int64_t destroyed;
    RUN_OK(db, session_touch(sessions, noted("old id"), &session));
    EXPECT_STR(session.id, noted("id"));
    EXPECT_STR(session.user, WHO);
    EXPECT_STR(pat_session_field(&session, "role"), S("ad\0min"));
    EXPECT(pat_session_csrf_matches(&session, noted("csrf")));
    RUN_OK(db, session_add(sessions, session.id, S("cart"), 1, &cart));
    RUN_OK(db, session_destroy_user(sessions, WHO, S(""), &destroyed));
    EXPECT(cart.value == 3 && destroyed == 2);
    pat_session_clear(&session);
}

static void write_boards(void) {
    for (int i = 0; i < BOARDS; i++) {
        RUN_OK(db, leaderboard_submit(boards[i], WHO, 12.75, PAT_SCORE_SET, NULL));
        RUN_OK(db, leaderboard_submit(boards[i], S("z"), 12.75, PAT_SCORE_SET, NULL));
        RUN_OK(db, leaderboard_submit(boards[i], S("m"), -3, PAT_SCORE_SET, NULL));
    }
    RUN_OK(db, leaderboard_set_data(boards[0], WHO, S("Ada")));
}

static void check_boards(void) {
    static const struct {
        size_t row;
        int64_t rank;
    } ada[BOARDS] = {{1, 2}, {0, 1}, {3, 4}, {1, 2}};
    for (int i = 0; i < BOARDS; i++) {
        pat_page page;
        RUN_OK(db, leaderboard_submit(boards[i], S("A"), 12.75, PAT_SCORE_ADD, NULL));
        RUN_OK(db, leaderboard_top(boards[i], 0, 9, &page));
        EXPECT_INT(page.count, 4);
        const pat_entry *entry = &page.entries[ada[i].row];
        EXPECT_STR(entry->member, WHO);
        EXPECT(entry->rank == ada[i].rank && entry->score == 12.75 &&
               entry->data.len == (i ? 0 : 3));
        pat_page_clear(&page);
    }
}

static void write_counts(void) {
    const pat_str members[] = {S("a"), S("b")};
    RUN_OK(db, counter_add_once(counter, WHO, INT64_MAX - 1, S("invoice"), NULL));
    RUN_OK(db,
           counter_add_totals_once(counter, WHO, &(pat_total){S("pages"), 5}, 1, S("book"), NULL));
    RUN_OK(db, uniques_add(uniques, WHO, members, 2));
    RUN_OK(db, membership_add(sets, WHO, members, 2, NULL));
    RUN_OK(db, presence_heartbeat(presence, S("room"), WHO, NULL));
}

static void check_counts(void) {
    pat_counter_receipt receipt;
    int64_t values[6];
    RUN_OK(db, counter_add_once(counter, WHO, INT64_MAX - 1, S("invoice"), &receipt));
    RUN_OK(db, counter_add(counter, WHO, 1, &values[0]));
    RUN_OK(db, counter_add_totals_once(counter, WHO, &(pat_total){S("pages"), 5}, 1, S("book"),
                                       &values[1]));
    RUN_OK(db, counter_get_totals(counter, WHO, &S("pages"), 1, &values[2]));
    RUN_OK(db, uniques_count(uniques, WHO, 1, &values[3]));
    RUN_OK(db, membership_count(sets, WHO, &values[4]));
    RUN_OK(db, presence_count(presence, S("room"), &values[5]));
    EXPECT(receipt.repeated &&
           memcmp(values, (int64_t[]){INT64_MAX, 5, 5, 2, 2, 1}, sizeof values) == 0);
}

static void write_leases(void) {
    pat_lease lease;
    RUN_OK(db, lock_acquire(locks, WHO, 0, &lease));
    note("lock", lease.owner);
    note("fence", text("%lld", (long long)lease.fence));
    RUN_OK(db, semaphore_acquire(semaphore, WHO, 0, &lease));
    note("permit", lease.owner);
}

static void check_leases(void) {
    const pat_lease lock = lease_of("lock"), permit = lease_of("permit");
    pat_lease next;
    bool held[2];
    RUN_OK(db, lock_acquire(locks, WHO, 0, &next));
    EXPECT(!next.held);
    RUN_OK(db, lock_release(locks, WHO, &lock, &held[0]));
    RUN_OK(db, semaphore_release(semaphore, WHO, &permit, &held[1]));
    RUN_OK(db, lock_acquire(locks, WHO, 0, &next));
    EXPECT(held[0] && held[1] &&
           next.fence > server_integer(db_owner(S("notes")), "HGET notes fence"));
}

static void write_jobs(void) {
    const pat_push_options pushes[] = {{.id = S("dead"), .priority = 9},
                                       {.id = S("leased"), .priority = 9},
                                       {.id = S("last")},
                                       {.id = S("first"), .priority = 1},
                                       {.id = S("delayed"), .delay_ms = DECADES_MS}};
    pat_jobs jobs;
    for (size_t i = 0; i < COUNT_OF(pushes); i++)
        RUN_OK(db, queue_push(queue, WHO, &pushes[i], NULL));
    RUN_OK(db, queue_reserve(queue, 2, 0, &jobs));
    RUN_OK(db, queue_reject(queue, jobs.jobs[0].receipt, S("why"), NULL));
    note("receipt", jobs.jobs[1].receipt.ptr);
    pat_jobs_clear(&jobs);
}

static void check_jobs(void) {
    pat_jobs dead, ready;
    bool acked, cancelled;
    RUN_OK(db, queue_ack(queue, noted("receipt"), &acked));
    RUN_OK(db, queue_list_dead(queue, 0, 9, &dead));
    RUN_OK(db, queue_reserve(queue, 9, 0, &ready));
    RUN_OK(db, queue_cancel(queue, S("delayed"), &cancelled));
    EXPECT(acked && cancelled && dead.count == 1 && ready.count == 2);
    EXPECT_STR(dead.jobs[0].reason, S("why"));
    EXPECT_STR(ready.jobs[0].id, S("first"));
    EXPECT_STR(ready.jobs[1].payload, WHO);
    pat_jobs_clear(&dead);
    pat_jobs_clear(&ready);
}

static void write_messages(void) {
    RUN_OK(db, list_push(list, WHO, NULL));
    RUN_OK(db, stream_append(stream, WHO, NULL));
    RUN_OK(db, stream_create_group(stream, S("g"), pat_stream_start(), NULL));
    RUN_OK(db, stream_read(stream, S("g"), S("c"), 1, 0, NULL));
}

static void check_messages(void) {
    pat_items items;
    pat_stream_entries pending;
    RUN_OK(db, list_pop(list, 9, 0, &items));
    RUN_OK(db, stream_recover(stream, S("g"), S("c"), pat_stream_start(), 9, &pending));
    EXPECT(items.count == 1 && pending.count == 1 && pending.entries[0].deliveries == 2);
    EXPECT_STR(items.items[0], WHO);
    EXPECT_STR(pending.entries[0].payload, WHO);
    pat_items_clear(&items);
    pat_stream_entries_clear(&pending);
}

static const struct {
    void (*write)(void), (*check)(void);
} parts[] = {{write_limits, check_limits},    {write_sessions, check_sessions},
             {write_boards, check_boards},    {write_counts, check_counts},
             {write_leases, check_leases},    {write_jobs, check_jobs},
             {write_messages, check_messages}};

void sample_write(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i].write();
}

void sample_check(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i].check();
}
