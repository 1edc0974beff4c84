/* A worker's state. worker.c reserves jobs; jobs.c runs them and sends their outcomes;
 * ticks.c keeps schedules going meanwhile. */
#ifndef PAT__WORKER_STATE_H
#define PAT__WORKER_STATE_H

#include "patterns/queue/internal.h"
#include "patterns/worker.h"
#include "services/service.h"
#include "services/worker/thread_pool.h"

#include <pthread.h>

struct pat_worker {
    pat__service service;
    const pat_queue *queue;
    pat_worker_options options;
    pat__listener listener;
    pat__thread_pool *pool; /* NULL without threads. */

    struct pat__job_batch *batch; /* Receives the jobs of the reserve in flight, if any. */
    pat_jobs *reserved;           /* That batch's jobs. */
    pat__worker_reserve reserve;
    pat_ticket ticket;
    bool runs_suspect;     /* An unfinished job may have killed a worker before. */
    bool restarts_reserve; /* The reserve was cancelled, because it may not take a suspect. */
    int64_t resume_ms;     /* No reserve before this, after a failure. */
    unsigned failures;
    bool started;       /* A reserve has succeeded. */
    size_t unfinished;  /* Jobs whose outcome is not known. */
    size_t batch_count; /* Batches that have not been freed. */
    bool closing;       /* wakeup has been closed. Written under the mutex. */

    struct {
        pat__timer timer;
        pat_ticket ticket;
        int64_t next_in_ms; /* That operation's result. */
        bool announced;     /* A schedule may have been declared since it last looked. */
        unsigned failures;
    } ticks;

    /* Shared with other threads. */
    uv_async_t wakeup;
    pthread_mutex_t mutex;
    pat__list finished;
    atomic_bool stopping; /* Set by pat_worker_stop(), or copied from service.stopping. */
    void (*stopped)(void *arg);
    void *stopped_arg;
};

/* Whether the application or the engine has stopped it. For the loop's thread only. */
static inline bool pat__worker_must_stop(const pat_worker *worker) {
    return worker->stopping || worker->service.stopping;
}

/* How long to wait after this many failures in a row. */
static inline int64_t pat__worker_backoff_ms(pat_worker *worker, unsigned failures) {
    enum { FAST_RETRIES = 8 };
    return pat__engine_backoff_ms(worker->service.engine, failures) *
           (failures > FAST_RETRIES ? 4 : 1);
}

/* Allocates a batch for up to count jobs, and points *jobs at the result for the reserve to fill.
 * Returns NULL if memory is out. */
struct pat__job_batch *pat__job_batch_new(pat_worker *worker, size_t count, pat_jobs **jobs);

/* Passes the batch's jobs, if any, to on_job, and moves those that finish at once to finished.
 * Returns whether all of them are done. The batch frees itself when all outcomes have been sent. */
bool pat__job_batch_start(struct pat__job_batch *self, pat__list *finished);

/* Sends the outcomes of those jobs. That is left until all handlers have run, because nothing is
 * written while they block the loop, and an outcome could time out unsent. */
void pat__worker_send_outcomes(pat__list *finished);

/* Sends the outcomes that were given to pat_worker_finish(). */
void pat__worker_collect(pat_worker *worker);

/* Runs on_job for one job, on a thread of the pool. */
void pat__worker_run_job(pat__link *item);

/* Has the queue's schedules looked at after in_ms, unless that is 0; at once if announced. */
void pat__worker_expect_tick(pat_worker *worker, int64_t in_ms);

/* Returns false if that is under way. The service is then woken when it has ended. */
bool pat__worker_stop_ticks(pat_worker *worker);

#endif
