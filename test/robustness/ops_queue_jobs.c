/* Order keys, replacing, results and the rate. */
#include "catalogue.h"

#include "support/fake_clock.h"

#include <stdio.h>

HANDLE_TYPE(pat_queue)

enum { RECEIPT_SIZE = 256, TRIM_STEP = 500 };

/* All share one queue's keys. The second variant is only for reserves, so it has only metered. */
static const pat_queue *queue, *keeping, *metered;
static char head[RECEIPT_SIZE], lone[RECEIPT_SIZE], replaced[RECEIPT_SIZE];

static void open_handles(size_t variant) {
    pat_queue_options options = {.name = "mail", .lease_ms = HOUR_MS};
    queue = variant == 0 ? HANDLE(pat_queue, &options) : NULL;
    options.keep_done_ms = HOUR_MS;
    keeping = variant == 0 ? HANDLE(pat_queue, &options) : NULL;
    options.rate_limit = 8;
    options.rate_window_ms = HOUR_MS;
    options.max_attempts = 1;
    metered = HANDLE(pat_queue, &options);
}

static pat_op push(const pat_queue *to, const char *id, const char *key, pat_pushed *out) {
    const pat_push_options options = {.id = pat_cstr(id), .order_key = pat_cstr(key)};
    return pat_queue_push(to, S("work"), &options, out);
}

static pat_push_options *replacing(const char *id, const char *key, int64_t delay_ms) {
    static pat_push_options options;
    options = (pat_push_options){.id = pat_cstr(id), .delay_ms = delay_ms};
    options.replace = true;
    options.order_key = pat_cstr(key);
    return &options;
}

static void push_and_lease(const char *id, const char *key, char receipt[RECEIPT_SIZE]) {
    pat_jobs taken;
    pat_op ops[] = {push(metered, id, key, NULL), pat_queue_reserve(metered, 1, 0, &taken)};
    store_all(ops, COUNT_OF(ops));
    DEMAND(taken.count == 1);
    (void)snprintf(receipt, RECEIPT_SIZE, "%s", taken.jobs[0].receipt.ptr);
    pat_jobs_clear(&taken);
}

/* The head's last lease has ended, and there are enough expired results for a reserve to trim. */
static void make_overdue(void) {
    static char names[TRIM_STEP][8];
    pat_str zadd[2 + 2 * TRIM_STEP] = {S("ZADD"), S("mail:queue{mail}:finished")};
    for (size_t i = 0; i < TRIM_STEP; i++) {
        (void)snprintf(names[i], sizeof names[i], "%zu", i);
        zadd[2 + 2 * i] = S("1");
        zadd[3 + 2 * i] = pat_cstr(names[i]);
    }
    store(pat_command(PAT_WRITES, zadd, COUNT_OF(zadd), NULL));
    backdate("mail:queue{mail}:leased", S("head"));
}

/* Each job's id says what it is. Five have started, so the rate allows three more. */
static void fill(void) {
    char dead[RECEIPT_SIZE], done[RECEIPT_SIZE];
    push_and_lease("dead", "bob", dead);
    store(pat_queue_reject(metered, pat_cstr(dead), S("no good"), NULL));
    push_and_lease("done", NULL, done);
    push_and_lease("head", "ann", head);
    push_and_lease("lone", "bob", lone);
    push_and_lease("replaced", NULL, replaced);
    pat_op ops[] = {pat_queue_complete(metered, pat_cstr(done), S("42"), NULL),
                    push(metered, "waiting", "ann", NULL),
                    push(metered, "ready", "cy", NULL),
                    push(metered, "second", "cy", NULL),
                    pat_queue_push(metered, S("work"), replacing("delayed", NULL, HOUR_MS), NULL),
                    pat_queue_push(metered, S("newer"), replacing("replaced", "di", 0), NULL),
                    pat_queue_status(metered, S("head"), 1, NULL)};
    store_all(ops, COUNT_OF(ops));
    if (!queue)
        make_overdue();
}

STAGE(2, open_handles, fill)

OPERATION(a_push, push(queue, "new", "ed", out))
OPERATION(a_push, push(queue, "new", "ann", out))
OPERATION(a_push, push(queue, "done", NULL, out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("ready", "cy", 0), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("ready", "ann", 0), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("delayed", NULL, 0), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("waiting", "ann", HOUR_MS), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("head", "ann", 0), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("dead", NULL, 0), out))
OPERATION(a_push, pat_queue_push(queue, S("newer"), replacing("done", NULL, 0), out))

OPERATION(some_jobs, pat_queue_reserve(metered, 5, 0, out))
OPERATION(a_flag, pat_queue_ack(queue, pat_cstr(lone), out))
OPERATION(a_flag, pat_queue_ack(keeping, pat_cstr(replaced), out))
OPERATION(a_flag, pat_queue_ack(keeping, pat_cstr(lone), out))
OPERATION(a_flag, pat_queue_complete(keeping, pat_cstr(head), S("42"), out))
OPERATION(a_flag, pat_queue_reject(queue, pat_cstr(head), S("no good"), out))
OPERATION(a_flag, pat_queue_cancel(queue, S("ready"), out))
OPERATION(a_flag, pat_queue_cancel(queue, S("done"), out))
OPERATION(a_flag, pat_queue_retry(queue, S("dead"), out))

OPERATION(a_job_status, pat_queue_status(queue, S("unknown"), 0, out))
OPERATION(a_job_status, pat_queue_status(queue, S("dead"), 0, out))
OPERATION(a_job_status, pat_queue_status(queue, S("done"), 1000, out))
HOUSEKEEPING_OPERATION(a_job_status, pat_queue_status(queue, S("waiting"), 2, out))
OPERATION(job_counts, pat_queue_stats(queue, out))
