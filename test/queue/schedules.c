/* Schedules on every topology, in real time. ticks.c has their rules. */
#include "rig.h"
#include "support/app_loop.h"

static pat_schedules listed;

static void teardown(void) {
    pat_schedules_clear(&listed);
    worker_teardown();
}

DEPLOYMENT_FIXTURE(worker_setup, teardown)

static size_t list(int64_t offset, size_t count) {
    pat_schedules_clear(&listed);
    RUN_OK(db, pat_queue_list_schedules(queue, offset, count, &listed));
    return listed.count;
}

TEST(schedules_are_listed_and_removed_and_outlast_a_clear) {
    const pat_schedule_options options = {.zone.offset_minutes = -90, .priority = 200};
    EXPECT(list(0, 9) == 0 && listed.total == 0);
    RUN_OK(db, pat_queue_schedule(queue, S("leap\0day"), " 0 0  29 FEB * ", S("a\0b"), &options));
    RUN_OK(db, pat_queue_schedule(queue, S("paused"), "@yearly", S(""), NULL));
    RUN_OK(db, pat_queue_pause(queue));
    RUN_OK(db, queue_clear(queue));
    EXPECT(list(1, 9) == 1 && list(0, 0) == 0 && list(0, 1) == 1 && listed.total == 2);
    const pat_schedule *const first = listed.schedules;
    EXPECT_STR(first->name, S("leap\0day"));
    EXPECT_STR(first->payload, S("a\0b"));
    EXPECT_STR(pat_cstr(first->cron), S("0 0 29 feb *"));
    EXPECT(first->zone.offset_minutes == -90 && !first->zone.local && first->priority == 200);
    EXPECT_INT(first->next_ms % (24 * HOUR_MS), 90 * 60000);
    EXPECT(ASK(pat_queue_unschedule(queue, S("paused"), &answer)) && counts().paused);
    EXPECT(!ASK(pat_queue_unschedule(queue, S("paused"), &answer)));
    EXPECT(ASK(pat_queue_unschedule(queue, S("leap\0day"), &answer)));
    RUN_OK(db, pat_queue_resume(queue));
    EXPECT_INT(db_keys("mail:").count, 0);
}

static void expect_refusal(pat_str name, const char *cron, pat_schedule_options options,
                           const char *named) {
    const pat_op op = pat_queue_schedule(queue, name, cron, S("four"), &options);
    EXPECT_MENTIONS(RUN_FAILS(db, op, PAT_EINVAL), named);
}

TEST(a_bad_schedule_is_refused_with_its_cause) {
    static const char long_name[PAT_MAX_SCHEDULE_NAME + 1];
    const pat_schedule_options none = {0};
    expect_refusal(S("a"), "61 * * * *", none, "minute");
    expect_refusal(S("a"), "0 0 30 2 *", none, "day of month");
    expect_refusal(S("a"), NULL, none, "NULL");
    expect_refusal(S(""), "@daily", none, "name");
    expect_refusal((pat_str){long_name, sizeof long_name}, "@daily", none, "name");
    expect_refusal(S("a"), "@daily", (pat_schedule_options){.priority = 256}, "priority");
    expect_refusal(S("a"), "@daily", (pat_schedule_options){.zone.offset_minutes = 9999}, "zone");
    expect_refusal(S("a"), "@daily", (pat_schedule_options){.reserved[7] = 1}, "zero");
    USE_QUEUE(.max_payload = 3);
    expect_refusal(S("a"), "@daily", none, "max_payload");
    EXPECT_INT(db_keys("mail:").count, 0);
}

static const pat_job *held;

static pat_job_outcome hold(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    held = job;
    return PAT_JOB_LATER;
}

/* The worker is idle when the schedule is declared, or already busy. */
TEST(a_worker_with_no_room_goes_on_firing_ticks, .rows = 2) {
    static char name[PAT_MAX_SCHEDULE_NAME];
    pat_worker *const worker = START(.on_job = hold);
    APP_UNTIL(db_calls("ssubscribe") > 0);
    if (row) {
        PUSH(S("long"));
        APP_UNTIL(held != NULL);
    }
    memset(name, 'n', sizeof name);
    RUN_OK(db, pat_queue_schedule(queue, (pat_str){name, sizeof name}, "* * * * * *", S(""), NULL));
    APP_UNTIL(held != NULL && counts().ready > 0);
    EXPECT_INT(state_of(held->id), PAT_STATE_LEASED);
    pat_worker_stop(worker, NULL, NULL);
    pat_worker_finish(worker, held, PAT_JOB_DONE);
    app_drain();
}
