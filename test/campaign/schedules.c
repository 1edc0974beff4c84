/* Hosts declare the same schedules again and again, and their workers are killed and paused. No
 * tick yields two jobs, none is lost, and the ticks go on. */
#include "queue_workers.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <time.h>

enum { HOSTS = 3, SCHEDULES = 8, LEASE_MS = 150, MAX_SECONDS = 1 << 17, NEVER = MAX_SECONDS };

/* A job that is delivered again has the same pushed_ms, and is not on its first attempt. */
typedef struct {
    _Atomic int64_t pushed_ms;
    _Atomic bool had_first_attempt, had_second_job;
} tick;

static struct {
    _Atomic int64_t declared_second; /* By its end, a host had declared every schedule. */
    _Atomic int64_t latest_pushed_ms[SCHEDULES];
    tick ticks[MAX_SECONDS][SCHEDULES];
} * history;

static int64_t first_second;
static pat_queue *queue;
static process_pool *hosts;

/* Seconds count from first_second. time() would not do, as it may lag behind the servers. */
static int64_t this_second(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec - first_second;
}

/* A schedule's name is one digit. */
static pat_op declare(int64_t index) {
    const char name = (char)('0' + index);
    return pat_queue_schedule(queue, (pat_str){&name, 1}, "* * * * * *", S("work"), NULL);
}

static pat_status declare_all(pat_client *client) {
    pat_op ops[SCHEDULES];
    for (int i = 0; i < SCHEDULES; i++)
        ops[i] = declare(i);
    return pat_run_all(client, ops, SCHEDULES, NULL);
}

static pat_job_outcome note_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)arg;
    EXPECT(job->id.len > 2 && job->id.ptr[1] == '@');
    const int64_t index = job->id.ptr[0] - '0', tick_ms = strtoll(job->id.ptr + 2, NULL, 10);
    const int64_t second = tick_ms / SECOND_MS - first_second;
    EXPECT_BETWEEN(index, 0, SCHEDULES - 1);
    EXPECT_BETWEEN(second, 0, MAX_SECONDS - 1);
    EXPECT(tick_ms % SECOND_MS == 0 && tick_ms <= job->pushed_ms);

    tick *const its = &history->ticks[second][index];
    const int64_t earlier_ms = atomic_exchange(&its->pushed_ms, job->pushed_ms);
    if ((earlier_ms != 0 && earlier_ms != job->pushed_ms) ||
        (job->attempt == 1 && atomic_exchange(&its->had_first_attempt, true)))
        its->had_second_job = true;
    if (job->pushed_ms > history->latest_pushed_ms[index])
        history->latest_pushed_ms[index] = job->pushed_ms;
    /* Half of the schedules have jobs that come back. The others' are gone at once, so that their
     * ids do not keep a second job out. */
    return index % 2 == 1 && job->attempt == 1 ? PAT_JOB_FAILED : PAT_JOB_DONE;
}

/* A slow host asks to fire a tick when another has done so, and has even finished the job. */
static void stall_sometimes(uv_check_t *check) {
    if (rng_chance(check->data, 30))
        sleep_ms(rng_between(check->data, 1, 15));
}

static void start_host(const campaign *c, rng *random) {
    uv_check_t check = {.data = random};
    int64_t never = NEVER;
    pat_client *const client = MUST_MAKE(pat_client_new, &c->options);
    while (declare_all(client) != PAT_OK)
        sleep_ms(2);
    atomic_compare_exchange_strong(&history->declared_second, &never, this_second());
    pat_client_free(client);
    EXPECT_INT(uv_check_init(uv_default_loop(), &check), 0);
    EXPECT_INT(uv_check_start(&check, stall_sometimes), 0);
    run_worker(c, queue,
               (pat_worker_options){.on_job = note_job,
                                    .concurrency = (int)rng_between(random, 1, SCHEDULES)});
}

static void begin(const campaign *c) {
    const pat_queue_options options = {.name = "ticks",
                                       .lease_ms = LEASE_MS,
                                       .max_attempts = PAT_OFF,
                                       .backoff_ms = 5,
                                       .max_backoff_ms = 20};
    queue = MUST_MAKE(pat_queue_new, &options);
    history = shared_memory(sizeof *history);
    history->declared_second = NEVER;
    first_second = time(NULL);
    hosts = pool_start(c, HOSTS, start_host);
}

static pat_op next(attempt *a, rng *random) {
    (void)a;
    return declare(rng_between(random, 0, SCHEDULES - 1));
}

static void settle(attempt *a, pat_status status) {
    (void)a, (void)status;
}

static void disrupt(rng *random) {
    pool_disrupt(hosts, random, 1);
}

/* A job that is added late also stands for the ticks that were missed until then. */
static bool has_every_tick(int index, int64_t last_second) {
    int64_t covered = history->declared_second;
    for (int64_t second = 0; second <= last_second; second++) {
        const int64_t pushed_second =
            history->ticks[second][index].pushed_ms / SECOND_MS - first_second;
        if (pushed_second > covered)
            covered = pushed_second;
        if (second > covered)
            return false;
    }
    return true;
}

static void audit(const campaign *c) {
    const int64_t last_second = this_second();
    if (c->data_lost) {
        pat_client *const client = audit_client(c);
        EXPECT_INT(declare_all(client), PAT_OK);
        pat_client_free(client);
    }
    for (int i = 0; i < SCHEDULES; i++) {
        WAIT_UNTIL(history->latest_pushed_ms[i] / SECOND_MS - first_second >= last_second);
        WAIT_UNTIL(c->data_lost || has_every_tick(i, last_second));
    }
    pool_stop(hosts);
    for (int64_t second = this_second(); second >= 0 && !c->data_lost; second--)
        for (int i = 0; i < SCHEDULES; i++)
            if (history->ticks[second][i].had_second_job)
                fatal("the tick %d@%" PRId64 "000 yielded two jobs", i, first_second + second);
    pat_queue_free(queue);
}

INVARIANT(.name = "schedules", .begin = begin, .next = next, .settle = settle, .disrupt = disrupt,
          .audit = audit)
