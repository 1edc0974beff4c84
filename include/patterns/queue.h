/* queue - jobs that are delivered at least once.
 *
 * A job is ready, delayed, leased, done or dead. Reserving it starts a lease and counts an attempt.
 * If the lease ends unanswered it is delivered again, so handlers must bear running twice. worker.h
 * does the reserving, renewing and answering, and schedule.h adds jobs at set times. */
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
    int64_t max_payload;    /* Bytes in a job's payload or result. Default 1,048,576. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* How long the id and result of a job that this handle acknowledges are kept. Default:
             * not at all. */
            int64_t keep_done_ms;
            /* At most rate_limit jobs start in any rate_window_ms, over all handles that have a
             * rate. Set both or neither. */
            int64_t rate_limit, rate_window_ms;
            uint64_t unused[12];
        };
    };
} pat_queue_options;

/* While a job with this id exists, dead or kept as done too, pushing it again adds nothing. Higher
 * priority goes first, and within one priority whatever became ready first. */
typedef struct {
    pat_str id; /* Default: a random one. */
    int64_t delay_ms;
    int priority; /* From 0 to 255. */
    __extension__ union {
        uint64_t reserved[8]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* If a job has this id, this payload and these options take its place, with all
             * attempts. One that is running runs once more afterwards, in the turn that this push
             * has under its order key. It needs an id. */
            __extension__ union {
                bool replace;
                uint64_t replace_word;
            };
            /* Jobs with one key run one at a time, in the order pushed, until each is done, dead or
             * cancelled. Up to PAT_MAX_SUBJECT bytes. Default: none. */
            __extension__ union {
                pat_str order_key;
                uint64_t order_key_words[2];
            };
            uint64_t unused[4];
        };
    };
} pat_push_options;

/* What a push did. id is set even when the push is in doubt, so that it can be repeated. */
typedef struct {
    bool added;
    char id[136];
    __extension__ union {
        uint64_t reserved[4];
        bool replaced; /* It added none, but took the place of one that had not ended. */
    };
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
    int64_t oldest_ready_ms; /* The longest that a ready job has waited for a worker. */
    __extension__ union {
        uint64_t reserved[8];
        __extension__ struct {
            int64_t behind; /* Of the ready ones, those behind another of their order key. */
            int64_t done;   /* Those that are still kept. */
            bool paused;
        };
    };
} pat_queue_counts;

/* Where a job is. */
typedef enum {
    PAT_STATE_UNKNOWN = 0, /* It was never pushed, was cancelled, or has ended and is not kept. */
    PAT_STATE_READY,       /* It waits for a worker, or for its turn under its order key. */
    PAT_STATE_DELAYED,
    PAT_STATE_LEASED,
    PAT_STATE_DONE,
    PAT_STATE_DEAD
} pat_job_state;

/* What is known of one job. Free it with pat_job_status_clear(). */
typedef struct {
    pat_job_state state;
    int attempts;           /* Those that have begun. */
    pat_str result, reason; /* Of a job that is done, and of one that is dead. Otherwise empty. */
    int64_t pushed_ms;      /* Unix time, by the server's clock. */
    int64_t ended_ms;       /* When it became done or dead. Otherwise 0. */
    uint64_t reserved[8];
} pat_job_status;

/* What a repair did. */
typedef struct {
    int64_t recovered;     /* Jobs that it put back in their place. */
    int64_t lost_payloads; /* Jobs that cannot run again. They are listed as dead, or will be unless
                              the workers that hold them succeed. */
    int64_t lost_results;
    int64_t lost_schedules; /* Declare them again. */
    uint64_t reserved[8];
} pat_repair_report;

typedef struct pat_queue pat_queue;

/* Makes a queue. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_queue *pat_queue_new(const pat_queue_options *options, pat_error *err);

/* Frees the handle, not the jobs. NULL is ignored. */
void pat_queue_free(pat_queue *queue);

/* Frees what jobs owns and zeroes it. Safe on a zeroed result and on NULL. */
void pat_jobs_clear(pat_jobs *jobs);

/* Frees what status owns and zeroes it. Safe on a zeroed result and on NULL. */
void pat_job_status_clear(pat_job_status *status);

/* Adds a job; options may be NULL. A push whose reply is lost is sent again, which adds a second
 * job only if the first has already been acknowledged and is not kept. */
PAT_MUST_USE pat_op pat_queue_push(const pat_queue *queue, pat_str payload,
                                   const pat_push_options *options, pat_pushed *out);

/* Leases up to max jobs, at least 1, waiting up to wait_ms for the first. It takes 500 a step, and
 * stops early at 16 MB of payloads. Jobs of a reserve that is in doubt come back when their leases
 * end. It also adds the jobs of schedules that are due. */
PAT_MUST_USE pat_op pat_queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms,
                                      pat_jobs *out);

/* Removes a job that is done. This and the next five change nothing for a stale receipt: one that
 * was used, or whose job was cancelled or taken back after its lease. */
PAT_MUST_USE pat_op pat_queue_ack(const pat_queue *queue, pat_str receipt, bool *was_held);

/* The same, and leaves a result of up to max_payload bytes for pat_queue_status(). Without
 * keep_done_ms the result is dropped. */
PAT_MUST_USE pat_op pat_queue_complete(const pat_queue *queue, pat_str receipt, pat_str result,
                                       bool *was_held);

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

/* Removes a job in any state. One that is running is not stopped, but its receipt becomes stale,
 * and the next job of its order key may start. */
PAT_MUST_USE pat_op pat_queue_cancel(const pat_queue *queue, pat_str id, bool *found);

/* Looks a job up. With wait_ms it waits that long for the job to end, and then tells where it is.
 * It does not wait for a job that is unknown. */
PAT_MUST_USE pat_op pat_queue_status(const pat_queue *queue, pat_str id, int64_t wait_ms,
                                     pat_job_status *out);

/* Lets no further job start, in any worker, until pat_queue_resume(). Running jobs finish, and
 * pushes and schedules go on adding jobs. Pausing twice is the same as pausing once. */
PAT_MUST_USE pat_op pat_queue_pause(const pat_queue *queue);

/* Ends a pause, if there is one, and wakes the workers. */
PAT_MUST_USE pat_op pat_queue_resume(const pat_queue *queue);

/* Counts the jobs. */
PAT_MUST_USE pat_op pat_queue_stats(const pat_queue *queue, pat_queue_counts *out);

/* Lists up to count dead jobs, oldest first, after skipping offset. It stops early at 16 MB. */
PAT_MUST_USE pat_op pat_queue_list_dead(const pat_queue *queue, int64_t offset, size_t count,
                                        pat_jobs *out);

/* Makes a dead job ready, with all its attempts, and last of its order key. found is false unless
 * it was dead and has its payload. */
PAT_MUST_USE pat_op pat_queue_retry(const pat_queue *queue, pat_str id, bool *found);

/* Retries the jobs that are dead when it begins, in bounded steps, and counts them. */
PAT_MUST_USE pat_op pat_queue_retry_dead(const pat_queue *queue, int64_t *count);

/* Removes the jobs that are dead when it begins, in bounded steps, and counts them. */
PAT_MUST_USE pat_op pat_queue_purge_dead(const pat_queue *queue, int64_t *count);

/* Removes every job, in any state. Schedules and a pause stay. */
PAT_MUST_USE pat_op pat_queue_clear(const pat_queue *queue);

/* Rebuilds a lost key from what the others tell, in bounded steps, and counts the jobs that it put
 * back. A job whose payload is gone becomes dead, with that reason. It changes nothing in a queue
 * that is sound, and if it fails or is cancelled it can be run again. */
PAT_MUST_USE pat_op pat_queue_repair(const pat_queue *queue, int64_t *recovered);

/* The same, and also counts what is gone. */
PAT_MUST_USE pat_op pat_queue_repair_report(const pat_queue *queue, pat_repair_report *out);

PAT_END_DECLS
#endif
