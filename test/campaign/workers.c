/* Threads that share a blocking client, and one that runs a libuv client. */
#include "campaign.h"

#include <inttypes.h>
#include <uv.h>

enum {
    BLOCKING_WORKERS = 4,
    WORKERS = BLOCKING_WORKERS + 1,
    MAX_PIPELINE = 8,
    IN_FLIGHT = 32,
    SLACK_MS = 2000 /* For a loaded machine. */
};

typedef struct {
    worker_set *set;
    rng random;
    _Atomic int64_t outcomes[PAT_EPROTOCOL + 1];
    pat_async *async;
} worker;

struct worker_set {
    const campaign *campaign;
    pat_client *client;
    thread_group *threads;
    _Atomic bool stopping;
    worker workers[WORKERS];
    pat_stats async_stats;
};

typedef struct {
    worker *owner;
    const invariant *invariant;
    attempt attempt;
    int64_t began_ms;
    bool running;
} job;

static const invariant *any_invariant(rng *random) {
    const invariant *choice = NULL;
    int64_t count = 0;
    for (const invariant *i = invariants; i; i = i->next_invariant)
        if (i->next && rng_between(random, 0, count++) == 0)
            choice = i;
    if (!choice)
        fatal("no invariant makes operations");
    return choice;
}

static pat_op begin_job(job *j, worker *w) {
    *j = (job){w, any_invariant(&w->random), .began_ms = now_ms(), .running = true};
    return j->invariant->next(&j->attempt, &w->random);
}

/* waits_ms is that of the whole pipeline, which completes as one. */
static void end_job(job *j, const pat_error *outcome, int64_t waits_ms) {
    const char *name = j->invariant->name;
    const pat_status status = outcome->status;
    const int64_t took_ms = now_ms() - j->began_ms;
    if (!j->running)
        fatal("%s: an operation completed twice", name);
    if (took_ms > TIMEOUT_MS + waits_ms + SLACK_MS)
        fatal("%s: an operation took %" PRId64 " ms (%s)", name, took_ms, outcome->message);
    if (status != PAT_OK && status != PAT_EUNAVAILABLE && status != PAT_EINDOUBT)
        fatal("%s: %s (%s)", name, pat_status_name(status), outcome->message);
    j->running = false;
    j->invariant->settle(&j->attempt, status);
    j->owner->outcomes[status]++;
}

static void run_pipeline(worker *w) {
    job jobs[MAX_PIPELINE];
    pat_op ops[MAX_PIPELINE];
    pat_error errs[MAX_PIPELINE];
    int64_t waits_ms = 0;
    const size_t count = (size_t)rng_between(&w->random, 1, MAX_PIPELINE);
    for (size_t i = 0; i < count; i++) {
        ops[i] = begin_job(&jobs[i], w);
        waits_ms = jobs[i].attempt.waits_ms > waits_ms ? jobs[i].attempt.waits_ms : waits_ms;
    }
    if (pat_run_all(w->set->client, ops, count, errs) != PAT_OK)
        sleep_ms(1); /* In an outage calls fail at once, and would take a whole processor. */
    for (size_t i = 0; i < count; i++)
        end_job(&jobs[i], &errs[i], waits_ms);
}

static void start_job(job *j, worker *w);

static void on_done(const pat_error *outcome, void *arg) {
    job *j = arg;
    end_job(j, outcome, j->attempt.waits_ms);
    if (outcome->status == PAT_OK && !j->owner->set->stopping)
        start_job(j, j->owner);
}

static void start_job(job *j, worker *w) {
    EXPECT(pat_start(w->async, begin_job(j, w), on_done, j) != 0);
}

static void run_loop(worker *w) {
    job jobs[IN_FLIGHT] = {0};
    uv_loop_t loop;
    EXPECT_INT(uv_loop_init(&loop), 0);
    pat_error err;
    w->async = pat_async_new(&loop, &w->set->campaign->options, &err);
    EXPECT(w->async != NULL);
    while (!w->set->stopping) {
        for (size_t i = 0; i < IN_FLIGHT; i++)
            if (!jobs[i].running)
                start_job(&jobs[i], w);
        if (uv_run(&loop, UV_RUN_ONCE) == 0)
            sleep_ms(1);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < IN_FLIGHT; i++)
        EXPECT(!jobs[i].running);
    pat_async_stats(w->async, &w->set->async_stats);
    pat_async_close(w->async, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    EXPECT_INT(uv_loop_close(&loop), 0);
}

static void work(size_t index, void *arg) {
    worker_set *set = arg;
    if (index == BLOCKING_WORKERS)
        run_loop(&set->workers[index]);
    while (!set->stopping)
        run_pipeline(&set->workers[index]);
}

worker_set *workers_start(const campaign *c) {
    worker_set *set = allocate(sizeof *set);
    set->campaign = c;
    set->client = MUST_MAKE(pat_client_new, &c->options);
    for (size_t i = 0; i < WORKERS; i++) {
        set->workers[i].set = set;
        set->workers[i].random = rng_new(i + 1);
    }
    set->threads = threads_start(WORKERS, work, set);
    return set;
}

void workers_await_progress(worker_set *w) {
    for (size_t i = 0; i < WORKERS; i++) {
        const int64_t before = w->workers[i].outcomes[PAT_OK];
        WAIT_UNTIL(w->workers[i].outcomes[PAT_OK] > before + IN_FLIGHT);
    }
}

const char *workers_stop(worker_set *w) {
    w->stopping = true;
    threads_join(w->threads);
    pat_stats blocking;
    pat_client_stats(w->client, &blocking);
    EXPECT_INT(blocking.backlog + w->async_stats.backlog, 0);

    int64_t totals[PAT_EPROTOCOL + 1] = {0};
    for (size_t status = 0; status < COUNT_OF(totals); status++) {
        for (size_t i = 0; i < WORKERS; i++)
            totals[status] += w->workers[i].outcomes[status];
        EXPECT_INT(blocking.operations[status] + w->async_stats.operations[status], totals[status]);
    }
    EXPECT(totals[PAT_EINDOUBT] > 0); /* Otherwise the faults hit nothing. */
    pat_client_free(w->client);
    free(w);
    return text("%" PRId64 " confirmed, %" PRId64 " in doubt, %" PRId64 " not applied",
                totals[PAT_OK], totals[PAT_EINDOUBT], totals[PAT_EUNAVAILABLE]);
}
