#include "rig.h"
#include "support/app_loop.h"

pat_client *client;
pat_queue *queue;
pat_jobs jobs;
pat_job_status seen;
stepped_server stepped;
bool answer;

void rig_setup(void) {
    client = db;
    USE_QUEUE(.lease_ms = HOUR_MS);
}

void rig_teardown(void) {
    pat_jobs_clear(&jobs);
    pat_job_status_clear(&seen);
    pat_queue_free(queue);
}

void stepped_setup(void) {
    stepped = stepped_server_start(NULL);
    rig_setup();
    client = MUST_MAKE(pat_client_new, &(pat_client_options){.url = stepped.server->url,
                                                             .timeout_ms = PATIENCE_MS});
}

void stepped_teardown(void) {
    pat_client_free(client);
    rig_teardown();
    server_free(stepped.server);
}

void set_clock(int64_t offset_ms) {
    stepped_server_set_offset(&stepped, offset_ms);
}

void worker_setup(void) {
    rig_setup();
    app_open(db_options());
}

void worker_teardown(void) {
    app_close();
    rig_teardown();
}

bool falls_silent(void) {
    const int64_t calls = db_calls("evalsha");
    app_run_for(150);
    return db_calls("evalsha") == calls;
}

void use_queue(pat_queue_options options) {
    pat_queue_free(queue);
    queue = MUST_MAKE(pat_queue_new, &options);
}

bool push(pat_push_options options) {
    pat_pushed pushed;
    RUN_OK(client, queue_push(queue, options.id, &options, &pushed));
    EXPECT_STR(pat_cstr(pushed.id), options.id);
    return pushed.added;
}

void push_many(size_t count) {
    pat_op *ops = allocate(count * sizeof *ops);
    for (size_t i = 0; i < count; i++)
        ops[i] = queue_push(queue, (pat_str){(const char *)&i, sizeof i}, NULL, NULL);
    RUN_ALL_OK(client, ops, count);
    free(ops);
}

pat_pushed replace(pat_str payload, pat_push_options options) {
    pat_pushed pushed;
    RUN_OK(client, queue_push(queue, payload, &options, &pushed));
    EXPECT(pushed.added != pushed.replaced);
    return pushed;
}

void ack_all(void) {
    pat_op *ops = allocate(jobs.count * sizeof *ops);
    bool *held = allocate(jobs.count * sizeof *held);
    for (size_t i = 0; i < jobs.count; i++)
        ops[i] = queue_ack(queue, jobs.jobs[i].receipt, &held[i]);
    RUN_ALL_OK(client, ops, jobs.count);
    for (size_t i = 0; i < jobs.count; i++)
        EXPECT(held[i]);
    free(held);
    free(ops);
}

pat_job_state state_of(pat_str id) {
    pat_job_status_clear(&seen);
    RUN_OK(client, pat_queue_status(queue, id, 0, &seen));
    return seen.state;
}

pat_str reserve(size_t max, int64_t wait_ms) {
    const char *payloads = "";
    pat_jobs_clear(&jobs);
    RUN_OK(client, queue_reserve(queue, max, wait_ms, &jobs));
    for (size_t i = 0; i < jobs.count && i < 20; i++)
        payloads = text("%s%s%s", payloads, i ? " " : "", jobs.jobs[i].payload.ptr);
    return pat_cstr(payloads);
}

pat_queue_counts counts(void) {
    pat_queue_counts now;
    RUN_OK(client, queue_stats(queue, &now));
    return now;
}

bool is_drained(void) {
    const pat_queue_counts now = counts();
    return now.ready + now.delayed + now.leased == 0;
}

static pat_str describe(pat_queue_counts of) {
    return pat_cstr(text("%d ready, %d delayed, %d leased, %d dead", (int)of.ready, (int)of.delayed,
                         (int)of.leased, (int)of.dead));
}

void expect_counts(source_place at, pat_queue_counts wanted) {
    expect_str(at, describe(counts()), describe(wanted));
}
