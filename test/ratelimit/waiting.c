/* Waiting for room. */
#include "rig.h"

#include "support/app_loop.h"

static void setup(void) {
    rig_setup();
    app_open(db_options());
}

static void teardown(void) {
    app_close();
    rig_teardown();
}

DEPLOYMENT_FIXTURE(setup, teardown)

typedef struct {
    pat_ticket ticket;
    pat_verdict verdict;
    pat_status status;
    int place; /* In the order of completion, from 1. */
} waiter;

static int completed;

static void on_done(const pat_error *outcome, void *arg) {
    waiter *const self = arg;
    self->status = outcome->status;
    self->place = ++completed;
}

static void start(waiter *self, int64_t cost, int64_t wait_ms) {
    *self = (waiter){0};
    self->ticket = pat_start(
        app_client, pat_ratelimit_wait(limiter, ANN, cost, wait_ms, &self->verdict), on_done, self);
    EXPECT(self->ticket != 0);
}

/* Returns once all that was started before has had its first reply. */
static void catch_up(void) {
    waiter look;
    start(&look, 0, 0);
    APP_UNTIL(look.place > 0);
}

TEST(a_waiter_sleeps_until_there_is_room_and_is_not_blocked, EACH_ALGORITHM) {
    pat_ratelimit_options options = on_server_time(row, 1, 200);
    options.block_ms = HOUR_MS;
    use(options);
    pat_verdict verdict;
    check(1);
    const int64_t before = db_calls("evalsha");
    for (int i = 0; i < 3; i++) {
        RUN_OK(db, pat_ratelimit_wait(limiter, ANN, 1, HOUR_MS, &verdict));
        EXPECT(verdict.allowed && verdict.spent == 1);
    }
    EXPECT_BETWEEN(db_calls("evalsha") - before, 3, 9);
}

TEST(a_wait_that_cannot_suffice_ends_at_once, EACH_ALGORITHM) {
    pat_verdict verdict;
    use(on_server_time(row, 1, AGES_MS));
    check(1);
    RUN_OK(db, pat_ratelimit_wait(limiter, ANN, 1, HOUR_MS, &verdict));
    EXPECT(!verdict.allowed && verdict.retry_after_ms > HOUR_MS);
    use(per_minute(row, 1));
    RUN_OK(db, pat_ratelimit_wait(limiter, ANN, 2, DAY_MS, &verdict));
    EXPECT(verdict.never);
    use(per_minute(row, 0));
    RUN_OK(db, pat_ratelimit_wait(limiter, ANN, 0, DAY_MS, &verdict));
    EXPECT(!verdict.allowed);
}

/* The limiter's clock stands still until all are in line. Then it moves a token at a time. */
TEST(waiters_are_served_in_order_whatever_their_costs) {
    static const int64_t costs[] = {3, 1, 1, 1, 4, 1, 2, 1};
    waiter waiters[COUNT_OF(costs)];
    pat_ratelimit_options options = per_minute(PAT_TOKEN_BUCKET, 10);
    options.window_ms = 10;
    use(options);
    check(10);
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        start(&waiters[i], costs[i], HOUR_MS);
    catch_up();
    clock_now.now_ms +=
        7; /* Enough for the first four, and for one that must not pass the fifth. */
    APP_UNTIL(waiters[3].place > 0);
    catch_up();
    EXPECT_INT(remaining(), 1);
    clock_now.now_ms += 7;
    APP_UNTIL(waiters[COUNT_OF(costs) - 1].place > 0);
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        EXPECT(waiters[i].verdict.allowed && (i == 0 || waiters[i].place > waiters[i - 1].place));
}

TEST(those_in_line_ask_nothing_give_up_early_and_can_be_cancelled) {
    waiter first, second, hasty;
    use(on_server_time(PAT_SLIDING_WINDOW, 1, DAY_MS));
    check(1);
    start(&first, 1, 2 * DAY_MS);
    catch_up();
    const int64_t before = db_calls("evalsha");
    start(&second, 1, 2 * DAY_MS);
    start(&hasty, 1, HOUR_MS);
    APP_UNTIL(hasty.place > 0);
    EXPECT(hasty.status == PAT_OK && hasty.verdict.retry_after_ms > HOUR_MS);
    EXPECT_INT(db_calls("evalsha") - before, 1);

    RUN_OK(db, ratelimit_reset(limiter, ANN));
    pat_cancel(app_client, first.ticket);
    APP_UNTIL(first.place > 0 && second.place > 0);
    EXPECT_STATUS(first.status, PAT_ECANCELED);
    EXPECT_ZEROED(first.verdict);
    EXPECT(second.verdict.allowed);
}

TEST(one_in_line_gives_up_when_the_first_has_to_sleep_past_its_time) {
    waiter first, second, hasty;
    pat_ratelimit_options options = per_minute(PAT_SLIDING_WINDOW, 1);
    options.window_ms = DAY_MS;
    use(options);
    check(1);
    clock_now.now_ms += DAY_MS - 5;
    start(&first, 1, 2 * DAY_MS);
    start(&second, 1, 2 * DAY_MS);
    start(&hasty, 1, HOUR_MS);
    catch_up();
    clock_now.now_ms += 5;
    APP_UNTIL(hasty.place > 0);
    EXPECT(first.verdict.allowed && second.place == 0 && !hasty.verdict.allowed);
    pat_cancel(app_client, second.ticket);
    APP_UNTIL(second.place > 0);
}
