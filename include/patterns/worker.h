/* worker - works through a queue: it reserves jobs, renews their leases and reports their outcomes.
 *
 * It waits without polling and keeps retrying through any outage. Callbacks run on the loop's
 * thread, except on_job with the threads option. Any thread may call the functions that take a
 * worker, until it has stopped; it cannot stop while a job is unfinished.
 *
 * Of the jobs that have been running in workers that crashed, it runs only one at a time once a
 * job has been tried twice or has one attempt left. So a job that kills its worker dies alone. */
#ifndef PATTERNS_WORKER_H
#define PATTERNS_WORKER_H

#include "async.h"
#include "queue.h"

PAT_BEGIN_DECLS

typedef struct pat_worker pat_worker;

/* What became of a job. */
typedef enum {
    PAT_JOB_DONE = 0,  /* It is acknowledged. */
    PAT_JOB_FAILED,    /* It is retried after its back-off, or is dead after its last attempt. */
    PAT_JOB_REJECTED,  /* It can never succeed, and is dead at once. */
    PAT_JOB_LATER,     /* Call pat_worker_finish() later. The job stays valid until then. */
    PAT_JOB_GIVEN_BACK /* It is ready again, and no attempt was used. */
} pat_job_outcome;

/* How to work. Only on_job is required. */
typedef struct {
    pat_job_outcome (*on_job)(pat_worker *worker, const pat_job *job, void *arg);
    /* An unfinished job's lease could not be kept, or its time is up, so it may be running
     * elsewhere. It must still be finished. */
    void (*on_lost)(pat_worker *worker, const pat_job *job, void *arg);
    void (*on_error)(const pat_error *error, void *arg); /* A failure that it recovers from. */
    void *arg;
    int concurrency; /* Jobs that may be unfinished at once, up to 10,000. Default 1. */
    bool threads;    /* on_job runs on threads, one for each such job, and may block. They have the
                        signal mask of the thread that starts the worker. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* A job that is not finished this long after on_job began has failed, whatever outcome
             * it gets later. It counts toward concurrency until it ends. Default: no limit. */
            int64_t timeout_ms;
            uint64_t unused[14];
        };
    };
} pat_worker_options;

/* Starts a worker, which keeps the loop alive until it is stopped. options is copied, and queue may
 * be freed. Returns NULL with PAT_EINVAL, PAT_ENOMEM, or PAT_ECANCELED if the client is closing. */
pat_worker *pat_worker_start(pat_async *client, const pat_queue *queue,
                             const pat_worker_options *options, pat_error *err);

/* Runs a worker on this thread, with connections of its own. on_job always runs on threads, and may
 * use client. Returns PAT_OK after pat_client_interrupt() or pat_worker_stop(), when the running
 * jobs have finished. It waits out any outage, but fails if the server refuses its first request,
 * as for a wrong password or a key of another type. */
PAT_MUST_USE pat_status pat_worker_run(pat_client *client, const pat_queue *queue,
                                       const pat_worker_options *options, pat_error *err);

/* Gives the outcome of a job, by the pointer that on_job got, which is invalid afterwards. Call it
 * once for each PAT_JOB_LATER, also while the worker stops. NULL is ignored. */
void pat_worker_finish(pat_worker *worker, const pat_job *job, pat_job_outcome outcome);

/* Says why an unfinished job will fail, for the list of dead jobs. reason is copied, up to
 * PAT_MAX_SUBJECT bytes. */
void pat_worker_explain(pat_worker *worker, const pat_job *job, pat_str reason);

/* Gives an unfinished job the result that it will have if it is done: see pat_queue_complete().
 * result is copied. Returns PAT_EINVAL if it exceeds max_payload, or PAT_ENOMEM. */
PAT_MUST_USE pat_status pat_worker_set_result(pat_worker *worker, const pat_job *job,
                                              pat_str result, pat_error *err);

/* Whether an unfinished job's lease is still safe and its time is not up, by this machine's clock.
 */
bool pat_worker_holds(pat_worker *worker, const pat_job *job);

/* Whether an unfinished job has taken longer than timeout_ms, and so has failed. */
bool pat_worker_timed_out(pat_worker *worker, const pat_job *job);

/* Whether the worker has been told to stop. A long job may then be given back. */
bool pat_worker_stopping(const pat_worker *worker);

/* Starts no more jobs, and gives back any that arrive. When the rest are finished and their
 * outcomes have been sent, or could not be, it frees the worker and calls stopped, which may be
 * NULL. Closing the client does the same. NULL is ignored. */
void pat_worker_stop(pat_worker *worker, void (*stopped)(void *arg), void *arg);

PAT_END_DECLS
#endif
