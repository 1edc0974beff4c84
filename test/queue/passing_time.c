/* The rate and the kept results, on a server whose clock the tests set. */
#include "rig.h"

FIXTURE(stepped_setup, stepped_teardown)

static size_t taken_at(int64_t hours) {
    set_clock(hours * HOUR_MS);
    reserve(1000, 0);
    return jobs.count;
}

static void use_rate(int64_t limit, int64_t window_hours) {
    USE_QUEUE(.lease_ms = 10000 * HOUR_MS, .rate_limit = limit,
              .rate_window_ms = window_hours * HOUR_MS - HOUR_MS / 2);
}

TEST(the_rate_is_exact_in_every_window) {
    enum { LIMIT = 12, WINDOW = 5, HOURS = 120 };
    rng random = rng_new(0);
    int64_t started[HOURS] = {0};
    use_rate(LIMIT, WINDOW);
    push_many(LIMIT * HOURS / WINDOW + LIMIT);
    for (int64_t hour = 0; hour < HOURS; hour++) {
        set_clock(hour * HOUR_MS);
        for (int64_t calls = rng_between(&random, 0, 2); calls > 0; calls--) {
            const int64_t wanted = rng_between(&random, 1, 7);
            int64_t room = LIMIT;
            for (int64_t past = hour; past >= 0 && past > hour - WINDOW; past--)
                room -= started[past];
            reserve((size_t)wanted, 0);
            EXPECT_INT(jobs.count, wanted < room ? wanted : room);
            started[hour] += (int64_t)jobs.count;
        }
    }
}

TEST(the_rate_can_change_while_it_counts) {
    push_many(2000);
    use_rate(5, 2);
    EXPECT_INT(taken_at(0), 5);
    use_rate(700, 2);
    EXPECT_INT(taken_at(1), 695);
    use_rate(3, 2);
    EXPECT(taken_at(2) == 0 && taken_at(3) == 3);
    use_rate(3, 1);
    EXPECT_INT(taken_at(4), 3);
}

TEST(a_rate_that_is_not_reached_stores_only_its_window) {
    use_rate(1000000, 2);
    for (int64_t hour = 0; hour < 20; hour++) {
        push_many(10);
        EXPECT_INT(taken_at(hour), 10);
    }
    EXPECT_INT(server_integer(stepped.server, "LLEN mail:queue{mail}:starts"), 20);
}

TEST(a_rate_goes_on_after_the_clock_steps_back) {
    push_many(20);
    use_rate(3, 2);
    EXPECT(taken_at(100) == 3 && taken_at(0) == 0 && taken_at(1) == 0);
    EXPECT(taken_at(2) == 3 && taken_at(3) == 0 && taken_at(4) == 3);
}

static void finish(size_t count, int64_t keep_hours) {
    USE_QUEUE(.keep_done_ms = keep_hours * HOUR_MS);
    push_many(count);
    reserve(count, 0);
    ack_all();
}

static int64_t stored_results(void) {
    const int64_t count = server_integer(stepped.server, "HLEN mail:queue{mail}:results");
    EXPECT_INT(server_integer(stepped.server, "ZCARD mail:queue{mail}:finished"), count);
    return count;
}

TEST(each_result_lasts_as_long_as_its_own_handle_said) {
    finish(1, 5);
    const pat_str lasting = pat_cstr(text("%s", jobs.jobs[0].id.ptr));
    finish(1, 1);
    const pat_str brief = pat_cstr(text("%s", jobs.jobs[0].id.ptr));
    set_clock(2 * HOUR_MS);
    EXPECT(state_of(lasting) == PAT_STATE_DONE && state_of(brief) == PAT_STATE_UNKNOWN);
    EXPECT(counts().done == 1 && !ASK(queue_cancel(queue, brief, &answer)));
    EXPECT(PUSH(brief) && !PUSH(lasting));
    set_clock(6 * HOUR_MS);
    EXPECT_INT(stored_results(), 0);
}

TEST(expired_results_go_in_bounded_steps) {
    finish(1, 9);
    finish(2200, 1);
    set_clock(2 * HOUR_MS);
    finish(1, 9); /* Its reserve and its acknowledgement take a step each. */
    EXPECT_INT(stored_results(), 1202);
    WAIT_UNTIL(reserve(1, 50).len == 0 && stored_results() < 500);
}
