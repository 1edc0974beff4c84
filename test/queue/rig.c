#include "rig.h"

pat_client *client;
pat_queue *queue;
pat_jobs jobs;
bool answer;

void rig_setup(void) {
    client = db;
    USE_QUEUE(.lease_ms = HOUR_MS);
}

void rig_teardown(void) {
    pat_jobs_clear(&jobs);
    pat_queue_free(queue);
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

static pat_str describe(pat_queue_counts of) {
    return pat_cstr(text("%d ready, %d delayed, %d leased, %d dead", (int)of.ready, (int)of.delayed,
                         (int)of.leased, (int)of.dead));
}

void expect_counts(source_place at, pat_queue_counts wanted) {
    expect_str(at, describe(counts()), describe(wanted));
}
