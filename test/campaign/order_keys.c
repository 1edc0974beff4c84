/* Jobs with order keys fail, and their workers are killed and paused. No two of one key run at once
 * within their leases, and none starts until those confirmed before its push have succeeded. */
#include "queue_workers.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { WORKERS = 2, KEYS = 6, LEASE_MS = 100, BACKLOG = 8, FAILS_ONCE_EVERY = 7 };
enum { MAX_JOBS = 1 << 18, MAX_RUNS = 2 * MAX_JOBS }; /* Of each key. */

/* Moments are values of one counter that all processes share, so no two are equal. 0 is never. */
typedef struct {
    _Atomic int64_t started, succeeded; /* For the first time. */
    _Atomic bool confirmed;
} job_history;

typedef struct {
    int64_t from;
    _Atomic int64_t until; /* 0 if its process died before writing it. */
} run;

typedef struct {
    _Atomic bool is_pushing; /* One push at a time, so that their order is known. */
    _Atomic int64_t pushed, reached, run_count;
    job_history jobs[MAX_JOBS];
    run runs[MAX_RUNS]; /* Those that held their leases from start to end. */
} key_history;

static struct {
    _Atomic int64_t moment;
    key_history keys[KEYS];
} * history;

static pat_queue *queue;
static process_pool *workers;

typedef struct {
    uv_timer_t timer;
    pat_worker *worker;
    const pat_job *job;
    key_history *key;
    int64_t number, from;
} running_job;

static void note_first(_Atomic int64_t *first, int64_t moment) {
    int64_t never = 0;
    atomic_compare_exchange_strong(first, &never, moment);
}

static void free_job(uv_handle_t *timer) {
    free(timer->data);
}

static void finish_job(uv_timer_t *timer) {
    const running_job *const self = timer->data;
    key_history *const key = self->key;
    const int64_t until = ++history->moment;
    const bool fails = self->number % FAILS_ONCE_EVERY == 0 && self->job->attempt == 1;
    if (pat_worker_holds(self->worker, self->job) && key->run_count < MAX_RUNS - WORKERS) {
        run *const mine = &key->runs[key->run_count++];
        mine->from = self->from;
        mine->until = until;
    }
    if (!fails)
        note_first(&key->jobs[self->number].succeeded, until);
    pat_worker_finish(self->worker, self->job, fails ? PAT_JOB_FAILED : PAT_JOB_DONE);
    uv_close((uv_handle_t *)timer, free_job);
}

/* A payload is the job's number within its key, times KEYS, plus the key. */
static pat_job_outcome start_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)arg;
    const int64_t subject = strtoll(job->payload.ptr, NULL, 10);
    EXPECT_BETWEEN(subject, 0, KEYS * MAX_JOBS - 1);
    running_job *const self = allocate(sizeof *self);
    *self = (running_job){.worker = worker,
                          .job = job,
                          .key = &history->keys[subject % KEYS],
                          .number = subject / KEYS,
                          .from = ++history->moment};
    note_first(&self->key->jobs[self->number].started, self->from);
    self->key->reached = self->number;
    EXPECT_INT(uv_timer_init(uv_default_loop(), &self->timer), 0);
    self->timer.data = self;
    EXPECT_INT(uv_timer_start(&self->timer, finish_job, 1 + (uint64_t)self->number % 4, 0), 0);
    return PAT_JOB_LATER;
}

static void work(const campaign *c, rng *random) {
    (void)random;
    run_worker(c, queue, (pat_worker_options){.on_job = start_job, .concurrency = KEYS});
}

static void begin(const campaign *c) {
    const pat_queue_options options = {.name = "ordered",
                                       .lease_ms = LEASE_MS,
                                       .max_attempts = PAT_OFF,
                                       .backoff_ms = 5,
                                       .max_backoff_ms = 20,
                                       .keep_done_ms = SECOND_MS};
    queue = MUST_MAKE(pat_queue_new, &options);
    history = shared_memory(sizeof *history);
    workers = pool_start(c, WORKERS, work);
}

/* The backlog is an estimate, since pushes in doubt or lost may never be reached. So a push is
 * never ruled out. */
static pat_op next(attempt *a, rng *random) {
    char payload[24];
    const int64_t index = rng_between(random, 0, KEYS - 1);
    const char name = (char)('a' + index);
    key_history *const key = &history->keys[index];
    a->subject = -1;
    if (key->pushed >= MAX_JOBS - 1 ||
        (key->pushed > key->reached + BACKLOG && !rng_chance(random, 1)) ||
        atomic_exchange(&key->is_pushing, true))
        return queue_stats(queue, NULL);
    a->subject = key->pushed++ * KEYS + index;
    (void)snprintf(payload, sizeof payload, "%d", (int)a->subject);
    const pat_push_options options = {.priority = (int)rng_between(random, 0, 2),
                                      .delay_ms = rng_chance(random, 5) ? 10 : 0,
                                      .order_key = {&name, 1}};
    return queue_push(queue, pat_cstr(payload), &options, NULL);
}

static void settle(attempt *a, pat_status status) {
    if (a->subject < 0)
        return;
    key_history *const key = &history->keys[a->subject % KEYS];
    key->jobs[a->subject / KEYS].confirmed = status == PAT_OK;
    key->is_pushing = false;
}

static void disrupt(rng *random) {
    pool_disrupt(workers, random, rng_chance(random, 15) ? LEASE_MS + 10 : 5);
}

static int by_start(const void *a, const void *b) {
    const int64_t left = ((const run *)a)->from, right = ((const run *)b)->from;
    return (left > right) - (left < right);
}

static void audit_runs(key_history *key, int index) {
    int64_t busy_until = 0;
    qsort(key->runs, (size_t)key->run_count, sizeof(run), by_start);
    for (const run *it = key->runs; it < key->runs + key->run_count; it++) {
        if (it->until == 0)
            continue;
        if (it->from < busy_until)
            fatal("two jobs of order key %d ran at once within their leases", index);
        busy_until = it->until;
    }
}

/* A push in doubt may arrive after later ones, so only confirmed jobs hold others back. */
static void audit_order(const key_history *key, int index) {
    int64_t turn_from = 0;
    for (int64_t number = 0; number < key->pushed; number++) {
        const job_history *const job = &key->jobs[number];
        if (job->started != 0 && job->started < turn_from)
            fatal("job %" PRId64 " of order key %d started before its turn", number, index);
        if (job->confirmed) {
            EXPECT(job->succeeded != 0);
            turn_from = job->succeeded;
        }
    }
}

static void audit(const campaign *c) {
    pat_client *const client = audit_client(c);
    int64_t runs = 0;
    WAIT_UNTIL(is_drained(client, queue));
    pool_stop(workers);
    for (int i = 0; i < KEYS; i++) {
        runs += history->keys[i].run_count;
        if (!c->data_lost) {
            audit_runs(&history->keys[i], i);
            audit_order(&history->keys[i], i);
        }
    }
    EXPECT(runs > 0);
    pat_client_free(client);
    pat_queue_free(queue);
}

INVARIANT(.name = "order keys", .begin = begin, .next = next, .settle = settle, .disrupt = disrupt,
          .audit = audit)
