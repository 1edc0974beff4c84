/* What a worker's two halves share: worker.c reserves jobs, and work.c sees each one through. */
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

    struct pat__job_batch *batch; /* Where the reserve that is under way puts its jobs. */
    int64_t valid_until_ms;       /* Of their leases. */
    pat_ticket ticket;
    int64_t resume_ms; /* No reserve before this, after a failure. */
    unsigned failures;
    bool accepted;     /* A reserve has succeeded. */
    size_t unfinished; /* Jobs whose outcome is not known. */
    size_t batches;    /* Those with a job that has not been answered for. */
    bool closing;

    /* From other threads. */
    uv_async_t wakeup;
    pthread_mutex_t mutex;
    pat__list finished;
    atomic_bool stopping; /* Or life says so, which only the loop may read. */
    void (*stopped)(void *arg);
    void *stopped_arg;
};

/* Makes room for up to count jobs, and points *jobs at where they go. */
struct pat__job_batch *pat__job_batch_new(pat_worker *worker, size_t count, pat_jobs **jobs);

/* Hands the batch's jobs, if any, to on_job. It is freed when all have been answered for. */
void pat__job_batch_start(struct pat__job_batch *self);

/* Answers for the jobs that were finished by pat_worker_finish(). */
void pat__worker_collect(pat_worker *worker);

/* Runs on_job on a thread of the pool. */
void pat__worker_run_job(pat__link *item);

/* Reserves more jobs if there is room, or ends a worker that is stopping if nothing is left. */
void pat__worker_proceed(pat_worker *worker);

/* How long to pause after so many failures in a row. */
int64_t pat__worker_backoff_ms(pat_worker *worker, unsigned failures);

#endif
