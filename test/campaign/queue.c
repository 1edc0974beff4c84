/* Workers are killed and paused in the middle of their jobs. Every confirmed push ends acknowledged
 * or dead, and each job is in exactly one state. */
#include "queue_workers.h"

enum { WORKERS = 2, LEASE_MS = 150, MAX_JOBS = 1 << 22, BACKLOG = 300, ALWAYS_FAILS_EVERY = 17 };

static struct {
    _Atomic int64_t pushed, worked;
    _Atomic bool done[MAX_JOBS];
} * progress;

static _Atomic bool *confirmed;
static pat_queue *queue;
static process_pool *workers;

static int64_t number_of(const pat_job *job) {
    const int64_t number = strtoll(job->payload.ptr, NULL, 10);
    EXPECT_BETWEEN(number, 0, progress->pushed - 1);
    return number;
}

static pat_job_outcome do_job(pat_worker *worker, const pat_job *job, void *arg) {
    const int64_t number = number_of(job);
    (void)worker, (void)arg;
    progress->worked += job->attempt == 1;
    if (number % ALWAYS_FAILS_EVERY == 0)
        return PAT_JOB_FAILED;
    progress->done[number] = true;
    return PAT_JOB_DONE;
}

static void work(const campaign *c, rng *random) {
    (void)random;
    run_worker(c, queue, (pat_worker_options){.on_job = do_job, .concurrency = 16});
}

static void begin(const campaign *c) {
    const pat_queue_options options = {.name = "jobs",
                                       .lease_ms = LEASE_MS,
                                       .max_attempts = 3,
                                       .backoff_ms = 5,
                                       .max_dead = PAT_OFF};
    queue = MUST_MAKE(pat_queue_new, &options);
    progress = shared_memory(sizeof *progress);
    confirmed = allocate(MAX_JOBS * sizeof *confirmed);
    workers = pool_start(c, WORKERS, work);
}

static pat_op next(attempt *a, rng *random) {
    char payload[24];
    a->subject = -1;
    /* Pushes pause while the backlog is long. A few go on, because a job whose first delivery was
     * lost never counts as worked. */
    if (progress->pushed > MAX_JOBS - BACKLOG ||
        (progress->pushed > progress->worked + BACKLOG && !rng_chance(random, 5)))
        return queue_stats(queue, NULL);
    a->subject = progress->pushed++;
    (void)snprintf(payload, sizeof payload, "%d", (int)a->subject);
    const pat_push_options options = {.priority = (int)rng_between(random, 0, 2),
                                      .delay_ms = rng_chance(random, 10) ? 20 : 0};
    return queue_push(queue, pat_cstr(payload), &options, NULL);
}

static void settle(attempt *a, pat_status status) {
    if (a->subject >= 0)
        confirmed[a->subject] = status == PAT_OK;
}

static void disrupt(rng *random) {
    pool_disrupt(workers, random, 1);
}

static void audit(const campaign *c) {
    pat_client *client = audit_client(c);
    pat_jobs dead = {0};
    WAIT_UNTIL(is_drained(client, queue));
    pool_stop(workers);
    for (int64_t offset = 0; offset == 0 || offset < dead.total; offset += PAT_MAX_BATCH) {
        pat_jobs_clear(&dead);
        RUN_OK(client, queue_list_dead(queue, offset, PAT_MAX_BATCH, &dead));
        for (size_t i = 0; i < dead.count; i++)
            progress->done[number_of(&dead.jobs[i])] = true;
    }
    EXPECT(dead.total > 0);
    for (int64_t number = 0; number < progress->pushed && !c->data_lost; number++)
        EXPECT(!confirmed[number] || progress->done[number]);
    pat_jobs_clear(&dead);
    pat_client_free(client);
    pat_queue_free(queue);
    free(confirmed);
}

INVARIANT(.name = "queue", .begin = begin, .next = next, .settle = settle, .disrupt = disrupt,
          .audit = audit)
