/* The sample of format 2: what release 1.1 added to the patterns other than queues. */
#include "sample.h"

#define ANN S("ann")
#define TOUCHED_COOKIE "cookie-that-was-touched"
#define PEEKED_COOKIE "cookie-that-was-peeked-at"
#define PROMOTED_COOKIE "cookie-of-a-promoted-user"
#define BARRED_COOKIE "cookie-of-a-logged-out-user"

enum { ALGORITHMS = 4, LIMIT = 10, DEBT = 25 };
enum { MONTHLY = ALGORITHMS, BILLED, ANCHORED, ADOPTED, LIMITERS };

static fake_clock time_now;
static pat_ratelimit *limiters[LIMITERS], *raised[LIMITERS], *on_server_clock;
static pat_sessions *sessions;
static pat_counter *sharded_counter, *adopted_counter;
static pat_leaderboard *board;
static pat_uniques *uniques;
static pat_membership *sets;
static pat_locks *locks;

/* A raised limiter shares a limiter's keys, and so shows how deep a debt is. */
static void open_limits(pat_clock clock) {
    pat_ratelimit_options styles[LIMITERS] = {
        [MONTHLY] = {.period = PAT_MONTHLY, .zone.offset_minutes = 330},
        [BILLED] = {.period = PAT_MONTHLY, .anchor_ms = NEW_YEAR_MS - 45 * DAY_MS},
        [ANCHORED] = {.window_ms = DAY_MS, .anchor_ms = NEW_YEAR_MS - 7 * HOUR_MS},
        [ADOPTED] = {.window_ms = HOUR_MS, .key_template = "rate:{<subject>}:<window>"}};
    for (int i = 0; i < LIMITERS; i++) {
        pat_ratelimit_options *const options = &styles[i];
        if (i < ALGORITHMS)
            *options = (pat_ratelimit_options){.window_ms = MINUTE_MS, .shards = 16};
        options->name = "t";
        options->algorithm = i < ALGORITHMS ? (pat_ratelimit_algorithm)i : PAT_FIXED_WINDOW;
        options->clock = clock;
        options->blocks = true;
        options->limit = LIMIT;
        limiters[i] = MUST_MAKE(pat_ratelimit_new, options);
        options->limit = 100;
        raised[i] = MUST_MAKE(pat_ratelimit_new, options);
    }
    on_server_clock = MUST_MAKE(
        pat_ratelimit_new,
        &(pat_ratelimit_options){.name = "t", .limit = 1, .window_ms = MINUTE_MS, .blocks = true});
}

static void open_counts(pat_clock clock) {
    sharded_counter = MUST_MAKE(
        pat_counter_new,
        &(pat_counter_options){.name = "t", .period = PAT_DAILY, .clock = clock, .shards = 16});
    adopted_counter = MUST_MAKE(
        pat_counter_new, &(pat_counter_options){.key_template = "views:{<subject>}:<%Y-%m-%d>",
                                                .period = PAT_DAILY,
                                                .clock = clock});
    board = MUST_MAKE(pat_leaderboard_new,
                      &(pat_leaderboard_options){
                          .key_template = "board:<%G-%V>", .period = PAT_WEEKLY, .clock = clock});
    uniques = MUST_MAKE(pat_uniques_new, &(pat_uniques_options){.key_template = "seen:<subject>"});
    sets =
        MUST_MAKE(pat_membership_new, &(pat_membership_options){.key_template = "tags:<subject>"});
}

void sample_2_open(void) {
    const pat_clock clock = fake_clock_start(&time_now, NEW_YEAR_MS);
    open_limits(clock);
    open_counts(clock);
    sessions =
        MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "t",
                                                            .idle_ms = DECADES_MS,
                                                            .absolute_ms = DECADES_MS,
                                                            .grace_ms = HOUR_MS,
                                                            .import_template = "old:<subject>",
                                                            .import_user_field = "user",
                                                            .strict_logout = true});
    locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "t",
                                                          .key_template = "lock:<subject>",
                                                          .lease_ms = DECADES_MS});
}

void sample_2_close(void) {
    for (int i = 0; i < LIMITERS; i++) {
        pat_ratelimit_free(limiters[i]);
        pat_ratelimit_free(raised[i]);
    }
    pat_ratelimit_free(on_server_clock);
    pat_sessions_free(sessions);
    pat_counter_free(sharded_counter);
    pat_counter_free(adopted_counter);
    pat_leaderboard_free(board);
    pat_uniques_free(uniques);
    pat_membership_free(sets);
    pat_locks_free(locks);
}

static void write_limits(void) {
    for (int i = 0; i < LIMITERS; i++) {
        pat_verdict estimate;
        RUN_OK(db, ratelimit_check(limiters[i], ANN, 7, NULL));
        RUN_OK(db, ratelimit_check(limiters[i], S("debtor"), 1, &estimate));
        RUN_OK(db, pat_ratelimit_settle(limiters[i], S("debtor"), &estimate, DEBT, NULL));
    }
    RUN_OK(db, ratelimit_block(limiters[0], S("bot"), MINUTE_MS));
    RUN_OK(db, ratelimit_block(limiters[ADOPTED], S("bot"), HOUR_MS));
    RUN_OK(db, ratelimit_block(on_server_clock, WHO, DECADES_MS));
}

static void expect_block(const pat_ratelimit *limiter, pat_str subject, int64_t least_ms,
                         int64_t most_ms) {
    pat_verdict verdict;
    RUN_OK(db, ratelimit_check(limiter, subject, 1, &verdict));
    EXPECT(verdict.blocked && !verdict.never);
    EXPECT_BETWEEN(verdict.retry_after_ms, least_ms, most_ms);
}

static void check_limits(void) {
    for (int i = 0; i < LIMITERS; i++) {
        pat_verdict verdict;
        RUN_OK(db, ratelimit_check(limiters[i], ANN, 1, &verdict));
        EXPECT_INT(verdict.remaining, 2);
        RUN_OK(db, ratelimit_check(limiters[i], S("debtor"), 1, &verdict));
        EXPECT(!verdict.allowed);
        RUN_OK(db, ratelimit_check(raised[i], S("debtor"), 1, &verdict));
        EXPECT_INT(verdict.remaining, 100 - DEBT - 1);
    }
    expect_block(limiters[0], S("bot"), MINUTE_MS, MINUTE_MS);
    expect_block(limiters[ADOPTED], S("bot"), HOUR_MS, HOUR_MS);
    expect_block(on_server_clock, WHO, DAY_MS, DECADES_MS + DAY_MS);
}

static void write_old_session(const char *cookie, const char *user) {
    const char *const key = text("old:%s", cookie);
    server_do(db_owner(pat_cstr(key)), "HSET %s user %s role guest", key, user);
}

static void write_imports(void) {
    pat_session session;
    write_old_session(TOUCHED_COOKIE, "ann");
    write_old_session(PEEKED_COOKIE, "bob");
    write_old_session(PROMOTED_COOKIE, "cy");
    write_old_session(BARRED_COOKIE, "eve");
    RUN_OK(db, session_touch(sessions, S(TOUCHED_COOKIE), &session));
    note("imported id", session.id.ptr);
    pat_session_clear(&session);
    RUN_OK(db,
           session_set(sessions, S(PEEKED_COOKIE), &(pat_field){S("role"), S("editor")}, 1, NULL));
    RUN_OK(db, session_set_user(sessions, S("cy"), &(pat_field){S("role"), S("admin")}, 1, NULL));
    RUN_OK(db, session_destroy_user(sessions, S("eve"), S(""), NULL));
}

static void expect_session(pat_str id, pat_str user, pat_str role) {
    pat_session session;
    RUN_OK(db, session_touch(sessions, id, &session));
    EXPECT(session.found);
    EXPECT_STR(session.user, user);
    EXPECT_STR(pat_session_field(&session, "role"), role);
    pat_session_clear(&session);
}

static void expect_no_session(pat_str id) {
    pat_session session;
    RUN_OK(db, session_touch(sessions, id, &session));
    EXPECT(!session.found);
}

static void check_imports(void) {
    pat_session session;
    RUN_OK(db, session_touch(sessions, S(TOUCHED_COOKIE), &session));
    EXPECT_STR(session.id, noted("imported id"));
    pat_session_clear(&session);
    expect_session(noted("imported id"), ANN, S("guest"));
    expect_session(S(PEEKED_COOKIE), S("bob"), S("editor"));
    expect_session(S(PROMOTED_COOKIE), S("cy"), S("admin"));
    expect_no_session(S(BARRED_COOKIE));
}

static void write_login(void) {
    pat_session visitor, user;
    RUN_OK(db, session_create(sessions, S(""), &(pat_field){S("role"), S("buy\0er")}, 1, &visitor));
    RUN_OK(db, session_login(sessions, visitor.id, WHO, NULL, 0, &user));
    note("visitor's id", visitor.id.ptr);
    note("user's id", user.id.ptr);
    pat_session_clear(&visitor);
    pat_session_clear(&user);
}

/* The login's form is sent again. */
static void check_login(void) {
    pat_session again;
    expect_no_session(noted("visitor's id"));
    expect_session(noted("user's id"), WHO, S("buy\0er"));
    RUN_OK(db, session_login(sessions, noted("visitor's id"), WHO, NULL, 0, &again));
    EXPECT_STR(pat_session_field(&again, "role"), S("buy\0er"));
    pat_session_clear(&again);
}

static void write_counts(void) {
    const pat_str members[] = {S("a"), S("b")};
    RUN_OK(db, counter_add_once(sharded_counter, WHO, 5, S("invoice"), NULL));
    RUN_OK(db, counter_add_totals(sharded_counter, WHO, &(pat_total){S("pages"), 7}, 1, NULL));
    RUN_OK(db, counter_add_once(adopted_counter, ANN, 5, S("invoice"), NULL));
    RUN_OK(db, leaderboard_submit(board, WHO, 12.75, PAT_SCORE_SET, NULL));
    RUN_OK(db, uniques_add(uniques, ANN, members, 2));
    RUN_OK(db, membership_add(sets, ANN, members, 2, NULL));
}

static void check_counter(const pat_counter *counter, pat_str subject) {
    pat_counter_receipt receipt;
    int64_t value;
    RUN_OK(db, counter_add_once(counter, subject, 5, S("invoice"), &receipt));
    RUN_OK(db, counter_add(counter, subject, 1, &value));
    EXPECT(receipt.repeated && value == 6);
}

static void check_counts(void) {
    int64_t pages, seen, tags;
    pat_page page;
    check_counter(sharded_counter, WHO);
    check_counter(adopted_counter, ANN);
    RUN_OK(db, counter_get_totals(sharded_counter, WHO, &S("pages"), 1, &pages));
    RUN_OK(db, uniques_count(uniques, ANN, 1, &seen));
    RUN_OK(db, membership_count(sets, ANN, &tags));
    RUN_OK(db, leaderboard_top(board, 0, 9, &page));
    EXPECT(pages == 7 && seen == 2 && tags == 2);
    EXPECT(page.count == 1 && page.entries[0].score == 12.75);
    pat_page_clear(&page);
}

static void write_lock(void) {
    pat_lease lease;
    RUN_OK(db, lock_acquire(locks, ANN, 0, &lease));
    note("adopted lock", lease.owner);
}

static void check_lock(void) {
    const pat_lease lease = lease_of("adopted lock");
    const pat_str counter = db_only_key("t:fence");
    const int64_t fence = server_integer(db_owner(counter), "GET %b", counter.ptr, counter.len);
    pat_lease next;
    bool was_held;
    RUN_OK(db, lock_acquire(locks, ANN, 0, &next));
    EXPECT(!next.held);
    RUN_OK(db, lock_release(locks, ANN, &lease, &was_held));
    RUN_OK(db, lock_acquire(locks, ANN, 0, &next));
    EXPECT(was_held && next.fence > fence);
    EXPECT_INT(server_integer(db_owner(counter), "GET %b", counter.ptr, counter.len), next.fence);
}

static const struct {
    void (*write)(void), (*check)(void);
} parts[] = {{write_limits, check_limits}, {write_imports, check_imports},
             {write_login, check_login},   {write_counts, check_counts},
             {write_lock, check_lock},     {sample_2_write_queues, sample_2_check_queues}};

void sample_2_write(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i].write();
}

void sample_2_check(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i].check();
}
