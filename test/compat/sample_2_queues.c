/* The sample of format 2: queues. They follow the server's clock, so every check here holds
 * whenever the sample is opened. */
#include "sample.h"

#include "patterns/queue/internal.h"

#define ORDER_KEY S("acc}ount\0")
#define WATCHED_SHA1 "2e04e93cf9dd0cf9ba75e9b7afb940d1b10dcc4f" /* Of the id "watched". */

enum { PLAIN_RECORD_SIZE = 44, RATE = 3 };

static pat_queue *queue;

static void push(pat_push_options options) {
    RUN_OK(db, queue_push(queue, WHO, &options, NULL));
}

/* Reserves the only job that may start, and notes its receipt under its id. */
static void start(const char *id, pat_str payload) {
    pat_jobs jobs;
    RUN_OK(db, queue_reserve(queue, 9, 0, &jobs));
    EXPECT_INT(jobs.count, 1);
    EXPECT_STR(jobs.jobs[0].id, pat_cstr(id));
    EXPECT_STR(jobs.jobs[0].payload, payload);
    note(id, jobs.jobs[0].receipt.ptr);
    pat_jobs_clear(&jobs);
}

static void ack(const char *id) {
    bool was_held;
    RUN_OK(db, queue_ack(queue, noted(id), &was_held));
    EXPECT(was_held);
}

static pat_queue_counts counts(void) {
    pat_queue_counts all;
    RUN_OK(db, queue_stats(queue, &all));
    return all;
}

static void expect_none_starts(void) {
    pat_jobs jobs;
    RUN_OK(db, queue_reserve(queue, 9, 0, &jobs));
    EXPECT_INT(jobs.count, 0);
}

/* outcome is a dead job's reason, or else its result. */
static void expect_job(const char *id, pat_job_state state, pat_str outcome) {
    pat_job_status status;
    RUN_OK(db, pat_queue_status(queue, pat_cstr(id), 0, &status));
    EXPECT_INT(status.state, state);
    EXPECT_STR(state == PAT_STATE_DEAD ? status.reason : status.result, outcome);
    pat_job_status_clear(&status);
}

static void write_order(void) {
    push((pat_push_options){.id = S("dead"), .order_key = ORDER_KEY});
    start("dead", WHO);
    RUN_OK(db, queue_reject(queue, noted("dead"), S("why"), NULL));
    push((pat_push_options){.id = S("replaced")});
    start("replaced", WHO);
    push((pat_push_options){.id = S("head"), .order_key = ORDER_KEY});
    push((pat_push_options){.id = S("second"), .order_key = ORDER_KEY});
    RUN_OK(db, queue_push(queue, S("newer"),
                          &(pat_push_options){
                              .id = S("replaced"), .order_key = ORDER_KEY, .replace = true},
                          NULL));
    push((pat_push_options){.id = S("last"), .order_key = ORDER_KEY, .priority = 9});
    start("head", WHO);
}

static void check_order(void) {
    static const char *const line[] = {"second", "replaced", "last", "dead"};
    const pat_queue_counts before = counts();
    EXPECT(before.behind == 2 && before.leased == 2 && before.dead == 1);
    expect_job("dead", PAT_STATE_DEAD, S("why"));
    RUN_OK(db, queue_retry(queue, S("dead"), NULL));
    ack("replaced");
    expect_none_starts();
    ack("head");
    for (size_t i = 0; i < COUNT_OF(line); i++) {
        start(line[i], strcmp(line[i], "replaced") == 0 ? S("newer") : WHO);
        ack(line[i]);
    }
}

static bool wait_leaves_its_mark(void) {
    const pat_str records = db_only_key("watch:queue{watch}:records");
    RUN_OK(db, pat_queue_status(queue, S("watched"), 10, NULL));
    return server_integer(db_owner(records), "HSTRLEN %s watched", records.ptr) > PLAIN_RECORD_SIZE;
}

static void write_watch(void) {
    push((pat_push_options){.id = S("watched")});
    start("watched", WHO);
    WAIT_UNTIL(wait_leaves_its_mark());
}

/* The listener stands for the process that waits, since a new wait would mark the job again. */
static void check_watch(void) {
    const pat_str channel = S("watch:queue{watch}:" WATCHED_SHA1);
    redisContext *const listener = server_connect(db_owner(channel));
    void *message;
    freeReplyObject(redisCommand(listener, "SSUBSCRIBE %s", channel.ptr));
    ack("watched");
    EXPECT_INT(redisGetReply(listener, &message), REDIS_OK);
    freeReplyObject(message);
    redisFree(listener);
}

static void write_result(void) {
    push((pat_push_options){.id = S("done")});
    start("done", WHO);
    RUN_OK(db, pat_queue_complete(queue, noted("done"), S("res\0ult"), NULL));
}

static void check_result(void) {
    push((pat_push_options){.id = S("done")});
    expect_none_starts();
    expect_job("done", PAT_STATE_DONE, S("res\0ult"));
    EXPECT_INT(counts().done, 1);
}

static void write_pause(void) {
    push((pat_push_options){.id = S("held")});
    RUN_OK(db, pat_queue_pause(queue));
}

static void check_pause(void) {
    EXPECT(counts().paused);
    expect_none_starts();
    RUN_OK(db, pat_queue_resume(queue));
    start("held", WHO);
}

/* A reserve works out the next tick of "seen". No worker has seen "new". */
static void write_schedules(void) {
    pat_schedules all;
    RUN_OK(db,
           pat_queue_schedule(queue, S("seen"), "* * * * * *", WHO,
                              &(pat_schedule_options){.zone.offset_minutes = -210, .priority = 7}));
    RUN_OK(db, queue_reserve(queue, 1, 0, NULL));
    RUN_OK(db, queue_clear(queue));
    RUN_OK(db, pat_queue_schedule(queue, S("new"), "0 7 * * mon-fri", S(""),
                                  &(pat_schedule_options){.zone.local = true}));
    RUN_OK(db, pat_queue_list_schedules(queue, 1, 1, &all));
    note("tick", text("%lld", (long long)all.schedules[0].next_ms));
    pat_schedules_clear(&all);
}

static void check_schedules(void) {
    const int64_t tick_ms = strtoll(noted("tick").ptr, NULL, 10);
    pat_schedules all;
    pat_jobs jobs;
    RUN_OK(db, pat_queue_list_schedules(queue, 0, 9, &all));
    EXPECT_INT(all.count, 2);
    const pat_schedule *const new = &all.schedules[0], *const seen = &all.schedules[1];
    EXPECT_STR(pat_cstr(new->cron), S("0 7 * * mon-fri"));
    EXPECT(new->zone.local);
    EXPECT_BETWEEN(new->next_ms, tick_ms - SECOND_MS, tick_ms + 4 * DAY_MS);
    EXPECT(!seen->zone.local && seen->zone.offset_minutes == -210 && seen->next_ms == tick_ms);
    pat_schedules_clear(&all);

    RUN_OK(db, pat_queue_unschedule(queue, S("new"), NULL));
    RUN_OK(db, queue_reserve(queue, 1, PATIENCE_MS, &jobs));
    EXPECT(jobs.count == 1 && jobs.jobs[0].priority == 7);
    EXPECT_STR(jobs.jobs[0].payload, WHO);
    if (jobs.jobs[0].pushed_ms >= tick_ms) /* Or this machine's clock is behind the sample's. */
        EXPECT_STR(jobs.jobs[0].id, pat_cstr(text("seen@%lld", (long long)tick_ms)));
    pat_jobs_clear(&jobs);
}

static void write_rate(void) {
    for (int i = 0; i < 2 * RATE; i++)
        push((pat_push_options){.id = pat_cstr(text("%d", i))});
    RUN_OK(db, queue_reserve(queue, RATE - 1, 0, NULL));
}

static void check_rate(void) {
    start(text("%d", RATE - 1), WHO);
    expect_none_starts();
}

static void write_loss(void) {
    const pat_str payloads = S("loss:queue{loss}:payloads");
    push((pat_push_options){.id = S("running")});
    start("running", WHO);
    push((pat_push_options){.id = S("ready")});
    server_do(db_owner(payloads), "DEL %s", payloads.ptr);
    RUN_OK(db, pat_queue_repair(queue, NULL));
}

static void check_loss(void) {
    bool found;
    expect_job("ready", PAT_STATE_DEAD, S("its payload was lost"));
    RUN_OK(db, queue_retry(queue, S("ready"), &found));
    RUN_OK(db, queue_give_back(queue, noted("running"), 0, NULL));
    EXPECT(!found && counts().dead == 2);
}

/* As a worker does that runs a suspect already, or else one that may take it. */
static pat__worker_reserve reserve_as_worker(bool may_take_suspect) {
    pat__worker_reserve worker = {.may_take_suspect = may_take_suspect};
    RUN_OK(db, pat__queue_reserve(queue, 1, 0, NULL, &worker));
    return worker;
}

static void write_suspect(void) {
    push((pat_push_options){.id = S("suspect"), .priority = 9});
    start("suspect", WHO);
    WAIT_UNTIL((reserve_as_worker(false), counts().ready == 1));
}

static void check_suspect(void) {
    EXPECT(reserve_as_worker(true).first_is_suspect);
}

static const struct {
    pat_queue_options options;
    void (*write)(void), (*check)(void);
} parts[] = {
    {{.name = "order", .lease_ms = DECADES_MS}, write_order, check_order},
    {{.name = "watch", .lease_ms = DECADES_MS}, write_watch, check_watch},
    {{.name = "result", .lease_ms = DECADES_MS, .keep_done_ms = DECADES_MS},
     write_result,
     check_result},
    {{.name = "pause"}, write_pause, check_pause},
    {{.name = "schedules"}, write_schedules, check_schedules},
    {{.name = "rate", .lease_ms = DECADES_MS, .rate_limit = RATE, .rate_window_ms = DECADES_MS},
     write_rate,
     check_rate},
    {{.name = "loss", .lease_ms = DECADES_MS}, write_loss, check_loss},
    {{.name = "suspect", .lease_ms = 10, .max_attempts = 2}, write_suspect, check_suspect}};

static void on_queue(const pat_queue_options *options, void (*step)(void)) {
    queue = MUST_MAKE(pat_queue_new, options);
    step();
    pat_queue_free(queue);
}

void sample_2_write_queues(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        on_queue(&parts[i].options, parts[i].write);
}

void sample_2_check_queues(void) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        on_queue(&parts[i].options, parts[i].check);
}
