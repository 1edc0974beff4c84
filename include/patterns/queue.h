/* queue - jobs that are delivered at least once.
 *
 * A job is ready, delayed, leased or dead. Reserving it starts a lease and counts an attempt. If
 * the lease ends unanswered it is delivered again, so handlers must bear running twice. worker.h
 * does the reserving, renewing and answering. */
#ifndef PATTERNS_QUEUE_H
#define PATTERNS_QUEUE_H

#include "core.h"

PAT_BEGIN_DECLS

/* The most bytes in a job's id. */
#define PAT_MAX_JOB_ID 128

/* A queue. Handles with equal names share their jobs, and each applies its own options. */
typedef struct {
    const char *name;
    int64_t lease_ms;   /* At least 10. Default 30 seconds. */
    int max_attempts;   /* Default 10. PAT_OFF: no limit. */
    int64_t backoff_ms; /* The pause after a first failure. It doubles with each further one, and
                           jitter takes up to half off. Default 1000. */
    int64_t max_backoff_ms; /* Default one hour. */
    int64_t max_dead;       /* Dead jobs that are kept; the oldest give way. Default 10,000. */
    int64_t max_payload;    /* Bytes in a job that is pushed. Default 1,048,576. */
    uint64_t reserved[16];
} pat_queue_options;

/* While a job with this id exists, dead ones included, pushing it again adds nothing. Higher
 * priority goes first, and within one priority whatever became ready first. */
typedef struct {
    pat_str id; /* Default: a random one. */
    int64_t delay_ms;
    int priority; /* From 0 to 255. */
    uint64_t reserved[8];
} pat_push_options;

/* What a push did. id is set even when the push is in doubt, so that it can be repeated. */
typedef struct {
    bool added;
    char id[136];
    uint64_t reserved[4];
} pat_pushed;

/* A job. */
typedef struct {
    pat_str id, payload, receipt; /* A dead job's receipt is empty. */
    int attempt;                  /* From 1. */
    int priority;
    int64_t pushed_ms; /* Unix time, by the server's clock. */
    int64_t died_ms;   /* Of a dead job, like reason. */
    pat_str reason;
    uint64_t reserved[12];
} pat_job;

/* Jobs in order. Free them with pat_jobs_clear(). */
typedef struct {
    const pat_job *jobs;
    size_t count;
    int64_t valid_ms; /* Of reserved jobs: how long their leases are safe, from completion. */
    int64_t total;    /* Of dead jobs: how many there are. */
    uint64_t reserved[4];
} pat_jobs;

/* How many jobs are in each state. One whose lease has ended counts as leased until the next
 * reserve finds it. */
typedef struct {
    int64_t ready, delayed, leased, dead;
    int64_t oldest_ready_ms; /* The longest that a ready job has waited. */
    uint64_t reserved[8];
} pat_queue_counts;

typedef struct pat_queue pat_queue;

/* Makes a queue. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_queue *pat_queue_new(const pat_queue_options *options, pat_error *err);

/* Frees the handle, not the jobs. NULL is ignored. */
void pat_queue_free(pat_queue *queue);

/* Frees what jobs owns and zeroes it. Safe on a zeroed result and on NULL. */
void pat_jobs_clear(pat_jobs *jobs);

/* Adds a job; options may be NULL. A push whose reply is lost is sent again, which adds a second
 * job only if the first has already been acknowledged. */
PAT_MUST_USE pat_op pat_queue_push(const pat_queue *queue, pat_str payload,
                                   const pat_push_options *options, pat_pushed *out);

/* Leases up to max jobs, at least 1, waiting up to wait_ms for the first. It takes 500 a step, and
 * stops early at 16 MB of payloads. Jobs of a reserve that is in doubt come back when their leases
 * end. */
PAT_MUST_USE pat_op pat_queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms,
                                      pat_jobs *out);

/* Removes a job that is done. This and the next four change nothing for a stale receipt: one that
 * was used, or whose job was cancelled or taken back after its lease. */
PAT_MUST_USE pat_op pat_queue_ack(const pat_queue *queue, pat_str receipt, bool *was_held);

/* Delays the job by its back-off, or after its last attempt makes it dead, with a reason of up to
 * PAT_MAX_SUBJECT bytes. */
PAT_MUST_USE pat_op pat_queue_fail(const pat_queue *queue, pat_str receipt, pat_str reason,
                                   bool *was_held);

/* Makes a job that can never succeed dead at once. */
PAT_MUST_USE pat_op pat_queue_reject(const pat_queue *queue, pat_str receipt, pat_str reason,
                                     bool *was_held);

/* Starts the job's lease again. */
PAT_MUST_USE pat_op pat_queue_extend(const pat_queue *queue, pat_str receipt, bool *was_held);

/* Returns the job without using an attempt: to its old place, or after delay_ms. */
PAT_MUST_USE pat_op pat_queue_give_back(const pat_queue *queue, pat_str receipt, int64_t delay_ms,
                                        bool *was_held);

/* Removes a job in any state. One that is running is not stopped, but its receipt becomes stale. */
PAT_MUST_USE pat_op pat_queue_cancel(const pat_queue *queue, pat_str id, bool *found);

/* Counts the jobs. */
PAT_MUST_USE pat_op pat_queue_stats(const pat_queue *queue, pat_queue_counts *out);

/* Lists up to count dead jobs, oldest first, after skipping offset. It stops early at 16 MB. */
PAT_MUST_USE pat_op pat_queue_list_dead(const pat_queue *queue, int64_t offset, size_t count,
                                        pat_jobs *out);

/* Makes a dead job ready, with all its attempts. found is false unless it was dead. */
PAT_MUST_USE pat_op pat_queue_retry(const pat_queue *queue, pat_str id, bool *found);

/* Retries the jobs that are dead when it begins, in bounded steps, and counts them. */
PAT_MUST_USE pat_op pat_queue_retry_dead(const pat_queue *queue, int64_t *count);

/* Removes the jobs that are dead when it begins, in bounded steps, and counts them. */
PAT_MUST_USE pat_op pat_queue_purge_dead(const pat_queue *queue, int64_t *count);

/* Removes every job, in any state. */
PAT_MUST_USE pat_op pat_queue_clear(const pat_queue *queue);

PAT_END_DECLS
#endif
