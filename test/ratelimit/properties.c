/* Random histories, in which every verdict must be the model's. */
#include "model.h"
#include "rig.h"

enum { ALONE, FUSED, CACHED, MODES };
enum { SUBJECTS = 2, HISTORIES = 8, STEPS = 40, MOST_CHECKS = 6 };

typedef struct {
    model model;
    pat_verdict receipts[MODEL_SPENDINGS]; /* Zeroed once refunded. */
} subject;

static const pat_str names[SUBJECTS] = {{"ann", 3}, {"bob", 3}};
static subject subjects[SUBJECTS];
static pat_ratelimit_options rule;
static rng dice;

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static void compare(const pat_verdict *actual, const pat_verdict *wanted) {
    EXPECT_INT(actual->allowed, wanted->allowed);
    EXPECT_INT(actual->never, wanted->never);
    EXPECT_INT(actual->limit, wanted->limit);
    EXPECT_INT(actual->spent, wanted->spent);
    EXPECT_INT(actual->period_ms, wanted->period_ms);
    if (actual->cached) {
        EXPECT_BETWEEN(actual->remaining, 0, wanted->remaining);
        EXPECT_BETWEEN(actual->retry_after_ms, wanted->retry_after_ms, wanted->reset_after_ms);
        return;
    }
    EXPECT_INT(actual->remaining, wanted->remaining);
    EXPECT_INT(actual->retry_after_ms, wanted->retry_after_ms);
    EXPECT_INT(actual->reset_after_ms, wanted->reset_after_ms);
    EXPECT_INT(actual->more_after_ms, wanted->more_after_ms);
}

/* Returns the last check's wait. */
static int64_t check_some(bool fused) {
    const size_t count = (size_t)rng_between(&dice, 1, MOST_CHECKS);
    pat_op ops[MOST_CHECKS];
    pat_verdict verdicts[MOST_CHECKS] = {0};
    int64_t who[MOST_CHECKS], costs[MOST_CHECKS];
    bool peeks[MOST_CHECKS];
    for (size_t i = 0; i < count; i++) {
        who[i] = rng_between(&dice, 0, SUBJECTS - 1);
        costs[i] = rng_between(&dice, 0, rule.limit / (rng_chance(&dice, 80) ? 4 : 1) + 1);
        peeks[i] = rng_chance(&dice, 15);
        ops[i] = peeks[i] ? pat_ratelimit_peek(limiter, names[who[i]], costs[i], &verdicts[i])
                 : rng_chance(&dice, 10)
                     ? pat_ratelimit_wait(limiter, names[who[i]], costs[i], 0, &verdicts[i])
                     : ratelimit_check(limiter, names[who[i]], costs[i], &verdicts[i]);
        if (!fused)
            RUN_OK(db, ops[i]);
    }
    if (fused)
        RUN_ALL_OK(db, ops, count);
    for (size_t i = 0; i < count; i++) {
        subject *const one = &subjects[who[i]];
        const pat_verdict wanted =
            peeks[i] ? model_peek(&one->model, &rule, clock_now.now_ms, costs[i])
                     : model_check(&one->model, &rule, clock_now.now_ms, costs[i]);
        compare(&verdicts[i], &wanted);
        if (wanted.spent > 0)
            one->receipts[one->model.count - 1] = verdicts[i];
    }
    return verdicts[count - 1].retry_after_ms;
}

/* The debt stays within what the library records, and is paid within the model's search. */
static void settle_one(int64_t who, size_t index) {
    subject *const one = &subjects[who];
    const int64_t now = clock_now.now_ms, estimate = one->receipts[index].spent;
    const bool has_room = model_peek(&one->model, &rule, now, 1).allowed;
    const int64_t most = rule.limit < PAT_MAX_QUOTA / 4 ? 3 * rule.limit : PAT_MAX_QUOTA;
    const int64_t actual =
        rng_between(&dice, 0, has_room && rng_chance(&dice, 60) ? most : estimate);
    pat_verdict standing;
    RUN_OK(db, pat_ratelimit_settle(limiter, names[who], &one->receipts[index], actual, &standing));
    if (actual > estimate)
        model_spend(&one->model, &rule, now, actual - estimate);
    else if (actual < estimate)
        model_refund(&one->model, &rule, now, index, estimate - actual);
    pat_verdict wanted = model_peek(&one->model, &rule, now, 0);
    wanted.spent = actual;
    compare(&standing, &wanted);
}

static void adjust(void) {
    const int64_t who = rng_between(&dice, 0, SUBJECTS - 1);
    subject *const one = &subjects[who];
    if (one->model.count == 0 || rng_chance(&dice, 10)) {
        RUN_OK(db, ratelimit_reset(limiter, names[who]));
        *one = (subject){0};
        return;
    }
    const size_t index = one->model.count - 1 - rng_next(&dice) % 6 % one->model.count;
    pat_verdict *const receipt = &one->receipts[index];
    if (receipt->spent == 0)
        return;
    const int64_t cost = rng_between(&dice, 1, receipt->spent + 1);
    if (rng_chance(&dice, 60)) {
        settle_one(who, index);
    } else {
        RUN_OK(db, ratelimit_refund(limiter, names[who], receipt, cost));
        model_refund(&one->model, &rule, clock_now.now_ms, index, cost);
    }
    *receipt = (pat_verdict){0};
}

static void choose_plan(int64_t size) {
    rule.limit = rng_between(&dice, size / 2, size);
    const bool bursts = rule.algorithm == PAT_TOKEN_BUCKET && rng_chance(&dice, 50);
    rule.burst = bursts ? rng_between(&dice, size / 4 + 1, size) : 0;
    use(rule);
}

static void play_history(int mode, int64_t size) {
    memset(subjects, 0, sizeof subjects);
    choose_plan(size);
    for (int step = 0; step < STEPS; step++) {
        const int64_t wait_ms = check_some(mode == FUSED);
        if (rng_chance(&dice, 60))
            adjust();
        if (mode != CACHED && rng_chance(&dice, 5))
            choose_plan(size);
        const model_window window = model_window_at(&rule, clock_now.now_ms);
        /* Edges are where the faults are. */
        if (wait_ms > 0 && rng_chance(&dice, 40))
            clock_now.now_ms += wait_ms - rng_between(&dice, 0, 1);
        else if (rng_chance(&dice, 70))
            clock_now.now_ms += rng_between(&dice, 0, (window.end_ms - window.start_ms) / 3 + 1);
    }
}

TEST(every_verdict_is_the_models, .rows = MODES * ALGORITHMS) {
    static const int64_t sizes[] = {3, 20, 1000003, PAT_MAX_QUOTA - 1};
    static const int64_t windows_ms[] = {7, 1000, MINUTE_MS, 30 * DAY_MS};
    const int mode = row / ALGORITHMS;
    dice = rng_new((uint64_t)row);
    for (size_t history = 0; history < HISTORIES; history++) {
        rule = per_minute(row % ALGORITHMS, 0);
        rule.name = text("history%zu", history);
        rule.group = "one-slot"; /* So that subjects fuse on a cluster too. */
        rule.window_ms = windows_ms[rng_next(&dice) % COUNT_OF(windows_ms)];
        rule.deny_cache = mode == CACHED ? MUST_MAKE(pat_deny_cache_new, 16) : NULL;
        play_history(mode, sizes[history % COUNT_OF(sizes)]);
        pat_deny_cache_free(rule.deny_cache);
    }
}

/* Histories begin shortly before a leap day, a short February, a new year or a change of the
 * clocks. Anchors favour the ends of months, and the hour that summer time skips and repeats. */
TEST(every_verdict_in_a_calendar_is_the_models, .rows = (size_t)MODES * (PAT_MONTHLY + 1)) {
    static const pat_zone zones[] = {
        {0}, {.local = true}, {.offset_minutes = -570}, {.local = true}};
    static const int64_t lead_ms[] = {HOUR_MS, 3 * HOUR_MS, 2 * DAY_MS, 9 * DAY_MS, 40 * DAY_MS};
    const int64_t events[] = {utc(2024, 2, 29, 0), utc(2024, 3, 31, 1), utc(2100, 2, 28, 0),
                              utc(2024, 10, 27, 1), utc(2027, 1, 1, 0)};
    const int mode = row % MODES;
    const pat_period period = (pat_period)(row / MODES);
    live_in_berlin();
    dice = rng_new((uint64_t)row);
    for (size_t history = 0; history < HISTORIES; history++) {
        const int64_t anchor_ms = utc(2024, 1, (int)rng_between(&dice, 27, 31), 1) +
                                  rng_between(&dice, 0, rng_chance(&dice, 60) ? HOUR_MS : DAY_MS);
        rule = per_period(period, 0, period && rng_chance(&dice, 30) ? 0 : anchor_ms);
        rule.name = text("history%zu", history);
        rule.group = "one-slot";
        rule.window_ms = period ? 0 : rng_between(&dice, 1, HOUR_MS);
        rule.zone = zones[period ? history % COUNT_OF(zones) : 0];
        rule.blocks = rng_chance(&dice, 30);
        rule.deny_cache = mode == CACHED ? MUST_MAKE(pat_deny_cache_new, 16) : NULL;
        clock_now.now_ms =
            events[history % 2 ? history / 2 % 2 * 2 + 1 : history / 2 % 3 * 2] - lead_ms[period];
        play_history(mode, 20);
        pat_deny_cache_free(rule.deny_cache);
    }
}
