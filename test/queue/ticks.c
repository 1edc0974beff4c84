/* Schedules on a server whose clock the tests set. */
#include "rig.h"

#include <time.h>

#define YEAR_2040_MS INT64_C(2208988800000)

static void set_time(int64_t unix_ms) {
    struct timespec real;
    (void)clock_gettime(CLOCK_REALTIME, &real);
    set_clock(unix_ms - real.tv_sec * 1000);
}

/* Sets the clock to ten minutes past this hour of the year. */
static void set_hour(int64_t hour) {
    set_time(YEAR_2040_MS + hour * HOUR_MS + HOUR_MS / 6);
}

static void declare(const char *cron) {
    RUN_OK(client, pat_queue_schedule(queue, S("report"), cron, S("run"), NULL));
}

static void setup(void) {
    stepped_setup();
    set_hour(0);
    declare("0 * * * *");
}

FIXTURE(setup, stepped_teardown)

/* Works the queue at that hour, and returns the hour of the tick that had a job, or -1. */
static int64_t fired_at(int64_t hour) {
    set_hour(hour);
    reserve(9, 0);
    EXPECT(jobs.count <= 1);
    ack_all();
    if (jobs.count == 0)
        return -1;
    EXPECT(strncmp(jobs.jobs[0].id.ptr, "report@", 7) == 0);
    return (strtoll(jobs.jobs[0].id.ptr + 7, NULL, 10) - YEAR_2040_MS) / HOUR_MS;
}

TEST(each_tick_yields_one_job_however_often_it_is_declared) {
    EXPECT_INT(fired_at(0), -1);
    for (int64_t hour = 1; hour < 5; hour++) {
        set_hour(hour);
        declare(hour % 2 ? " 0\t*  * * *\n" : "0 * * * *");
        EXPECT_INT(fired_at(hour), hour);
        declare("0 * * * *");
        EXPECT_INT(fired_at(hour), -1);
    }
}

TEST(missed_ticks_yield_one_job, .rows = 2) {
    if (row)
        EXPECT_INT(fired_at(0), -1);
    set_hour(20);
    declare("0 * * * *");
    EXPECT_INT(fired_at(50), 1);
    EXPECT_INT(fired_at(50), -1);
    EXPECT_INT(fired_at(51), 51);
}

TEST(a_new_expression_counts_from_now_and_a_new_payload_applies_at_once) {
    set_hour(1);
    declare("0 */4 * * *");
    EXPECT(fired_at(1) == -1 && fired_at(3) == -1);
    set_hour(4);
    RUN_OK(client, pat_queue_schedule(queue, S("report"), "0 */4 * * *", S("new"),
                                      &(pat_schedule_options){.priority = 7}));
    EXPECT(fired_at(4) == 4 && jobs.jobs[0].priority == 7);
    EXPECT_STR(jobs.jobs[0].payload, S("new"));
    EXPECT(ASK(pat_queue_unschedule(queue, S("report"), &answer)) && fired_at(8) == -1);
}

TEST(reserves_that_race_for_many_schedules_fire_each_once) {
    enum { SCHEDULES = 170, CALLERS = 6 };
    pat_op ops[SCHEDULES];
    for (int i = 1; i < SCHEDULES; i++)
        ops[i] = pat_queue_schedule(queue, pat_cstr(text("s%d", i)), "@hourly", S(""), NULL);
    RUN_ALL_OK(client, ops + 1, SCHEDULES - 1);
    set_hour(1);
    for (int round = 0; round < 5; round++) {
        for (size_t i = 0; i < CALLERS; i++)
            ops[i] = queue_reserve(queue, 1 + i % 2, 0, NULL);
        RUN_ALL_OK(client, ops, CALLERS);
    }
    EXPECT_COUNTS(.ready = SCHEDULES - 45, .leased = 45);
}

TEST(ticks_go_on_in_a_pause_and_on_a_full_server) {
    RUN_OK(client, pat_queue_pause(queue));
    server_set_full(stepped.server, true);
    EXPECT(fired_at(1) == -1 && fired_at(2) == -1);
    EXPECT_COUNTS(.ready = 2);
}

TEST(no_tick_fires_again_after_the_clock_steps_back) {
    EXPECT(fired_at(1) == 1 && fired_at(2) == 2);
    EXPECT(fired_at(1) == -1 && fired_at(2) == -1 && fired_at(3) == 3);
}

TEST(after_a_fast_clock_is_corrected_ticks_go_on_and_none_fires_twice) {
    EXPECT(fired_at(6) == 1 && fired_at(7) == 7 && fired_at(8) == 8);
    EXPECT(fired_at(0) == -1 && fired_at(1) == -1);
    for (int64_t hour = 2; hour < 11; hour++)
        EXPECT_INT(fired_at(hour), hour == 7 || hour == 8 ? -1 : hour);
}

TEST(a_schedule_declared_under_a_fast_clock_fires_once_that_is_corrected) {
    set_hour(9000);
    declare("@hourly");
    EXPECT(fired_at(0) == -1 && fired_at(1) == 1);
}

static void declare_in(const char *cron, pat_zone zone) {
    RUN_OK(client, pat_queue_schedule(queue, S("report"), cron, S(""),
                                      &(pat_schedule_options){.zone = zone}));
}

TEST(the_zone_is_stored) {
    declare_in("@daily", (pat_zone){.offset_minutes = -5 * 60});
    EXPECT(fired_at(4) == -1 && fired_at(5) == 5 && fired_at(28) == -1 && fired_at(29) == 29);
}

/* The clocks go from 02:00 to 03:00 on 2 January, and from 03:00 to 02:00 a day later. */
TEST(a_skipped_time_and_a_repeated_one_each_fire_once) {
    EXPECT(setenv("TZ", "AAA0BBB,J2/2,J3/3", 1) == 0);
    set_hour(4);
    declare_in("5 2 * * *", (pat_zone){.local = true});
    for (int64_t hour = 24; hour < 76; hour++)
        EXPECT_INT(fired_at(hour), hour == 26 || hour == 49 || hour == 74 ? hour : -1);
}
