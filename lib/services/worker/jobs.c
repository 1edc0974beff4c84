/* A worker's jobs: runs the handler, renews the lease meanwhile, and sends the outcome. */
#include "services/worker/state.h"

#include "core/clock.h"
#include "core/number.h"
#include "services/renewer.h"

#include <stdlib.h>

typedef struct pat__job_batch batch;

typedef struct {
    pat_job job; /* First, so that a pointer to it can be cast back. */
    batch *batch;
    pat__link link;
    pat__renewer renewer;
    bool renewed, is_suspect;
    atomic_bool finished; /* Set by pat_worker_finish(), before the loop collects the job. */
    pat_job_outcome outcome;
    char *reason;
    size_t reason_length;
    pat__timer retry;
    unsigned failures;
    int64_t give_up_ms;
} active_job;

struct pat__job_batch {
    pat_worker *worker;
    pat_jobs jobs;
    size_t references; /* One for each running renewer and each outcome being sent. */
    active_job active[];
};

/* The union removes const without a cast, which the compiler would warn of. */
static active_job *active_job_of(const pat_job *job) {
    const union {
        const pat_job *given;
        active_job *own;
    } pointer = {job};
    return pointer.own;
}

batch *pat__job_batch_new(pat_worker *worker, size_t count, pat_jobs **jobs) {
    batch *const self = malloc(sizeof *self + count * sizeof(active_job));
    if (self) {
        *self = (batch){.worker = worker};
        *jobs = &self->jobs;
        worker->batch_count++;
    }
    return self;
}

static void release(batch *self) {
    pat_worker *const worker = self->worker;
    if (--self->references > 0)
        return;
    pat_jobs_clear(&self->jobs);
    free(self);
    if (--worker->batch_count == 0 && pat__worker_must_stop(worker))
        pat__service_wake(&worker->service, 0);
}

static void send_outcome(pat__timer *timer);

/* A failure is retried for at most one lease, after which the queue has taken the job back. A
 * worker that is stopping retries once. */
static void on_outcome_sent(const pat_error *outcome, void *arg) {
    active_job *const self = arg;
    pat_worker *const worker = self->batch->worker;
    if (outcome->status != PAT_OK) {
        /* Closing the client cancels an outcome that is not yet sent. The retry sends it. */
        if (outcome->status != PAT_ECANCELED || self->failures > 0)
            pat__service_error(&worker->service, outcome);
        if (self->failures == 0)
            self->give_up_ms = pat__monotonic_ms() + worker->queue->lease_ms;
        if (self->failures == 0 || (!worker->stopping && pat__monotonic_ms() < self->give_up_ms)) {
            pat__engine_start_timer(worker->service.engine, &self->retry,
                                    pat__worker_backoff_ms(worker, self->failures++), send_outcome);
            return;
        }
    }
    free(self->reason);
    release(self->batch);
}

static pat_op outcome_op(const active_job *self) {
    const pat_queue *const queue = self->batch->worker->queue;
    const pat_str receipt = self->job.receipt,
                  reason = self->reason ? (pat_str){self->reason, self->reason_length}
                                        : PAT__LIT("its handler failed");
    switch (self->outcome) {
    case PAT_JOB_DONE:
        return pat_queue_ack(queue, receipt, NULL);
    case PAT_JOB_REJECTED:
        return pat_queue_reject(queue, receipt, reason, NULL);
    case PAT_JOB_GIVEN_BACK:
        return pat_queue_give_back(queue, receipt, 0, NULL);
    default:
        return pat_queue_fail(queue, receipt, reason, NULL);
    }
}

static void send_outcome(pat__timer *timer) {
    active_job *const self = PAT__CONTAINER_OF(timer, active_job, retry);
    pat_op op = outcome_op(self);
    if (pat__engine_start(self->batch->worker->service.engine, &op, 1, NULL, on_outcome_sent,
                          self) == 0)
        on_outcome_sent(&pat__no_memory, self);
}

static void make_room(const active_job *self) {
    self->batch->worker->unfinished--;
    if (self->is_suspect)
        self->batch->worker->runs_suspect = false;
}

static void complete(active_job *self) {
    self->batch->references++; /* For the outcome. The renewer drops its own. */
    pat__renewer_finish(&self->renewer);
    send_outcome(&self->retry);
}

void pat__worker_send_outcomes(pat__list *finished) {
    PAT__EACH (at, finished) {
        pat__list_remove(at);
        complete(PAT__CONTAINER_OF(at, active_job, link));
    }
}

void pat_worker_finish(pat_worker *worker, const pat_job *job, pat_job_outcome outcome) {
    if (!worker || !job)
        return;
    active_job *const self = active_job_of(job);
    self->outcome = outcome;
    self->finished = true;
    pthread_mutex_lock(&worker->mutex);
    pat__list_move(&worker->finished, &self->link);
    uv_async_send(&worker->wakeup); /* Under the lock, or the worker might be gone. */
    pthread_mutex_unlock(&worker->mutex);
}

void pat__worker_collect(pat_worker *worker) {
    pat__list finished;
    pat__list_init(&finished);
    pthread_mutex_lock(&worker->mutex);
    pat__list_move_all(&finished, &worker->finished);
    pthread_mutex_unlock(&worker->mutex);
    PAT__EACH (at, &finished)
        make_room(PAT__CONTAINER_OF(at, active_job, link));
    pat__worker_send_outcomes(&finished);
}

/* A job whose lease expired while it waited behind others may be running elsewhere, so it is given
 * back. The first of a batch always runs: otherwise no job would if the lease is shorter than the
 * round trip. */
static pat_job_outcome handle(active_job *self) {
    pat_worker *const worker = self->batch->worker;
    const bool expired = self != self->batch->active && !pat__renewer_holds(&self->renewer);
    return worker->stopping || expired
               ? PAT_JOB_GIVEN_BACK
               : worker->options.on_job(worker, &self->job, worker->options.arg);
}

void pat__worker_run_job(pat__link *item) {
    active_job *const self = PAT__CONTAINER_OF(item, active_job, link);
    pat_worker *const worker = self->batch->worker;
    const pat_job_outcome outcome = handle(self);
    if (outcome != PAT_JOB_LATER)
        pat_worker_finish(worker, &self->job, outcome);
}

static pat_op extend(pat__renewer *renewer, bool **held) {
    active_job *const self = PAT__CONTAINER_OF(renewer, active_job, renewer);
    *held = &self->renewed;
    return pat_queue_extend(self->batch->worker->queue, self->job.receipt, *held);
}

static void on_lost(pat__renewer *renewer, const pat_error *why) {
    const active_job *const self = PAT__CONTAINER_OF(renewer, active_job, renewer);
    pat_worker *const worker = self->batch->worker;
    if (why->status != PAT_OK)
        pat__service_error(&worker->service, why);
    if (worker->options.on_lost && !self->finished)
        worker->options.on_lost(worker, &self->job, worker->options.arg);
}

static void on_renewer_finished(pat__renewer *renewer) {
    release(PAT__CONTAINER_OF(renewer, active_job, renewer)->batch);
}

bool pat__job_batch_start(batch *self, pat__list *finished) {
    static const pat__renewer_events events = {extend, on_lost, on_renewer_finished};
    pat_worker *const worker = self->worker;
    size_t done = 0;
    self->references = self->jobs.count + 1; /* One is held until this returns. */
    worker->unfinished += self->jobs.count;
    for (size_t i = 0; i < self->jobs.count; i++) {
        active_job *const job = &self->active[i];
        *job = (active_job){.job = self->jobs.jobs[i],
                            .batch = self,
                            .is_suspect = i == 0 && worker->reserve.first_is_suspect};
        worker->runs_suspect |= job->is_suspect;
        pat__list_init(&job->link);
        pat__renewer_init(&job->renewer, worker->queue->lease_ms, worker->reserve.valid_until_ms);
        pat__renewer_start(&job->renewer, &events, worker->service.engine);
        if (worker->service.stopping) /* An earlier handler may have closed the client. */
            worker->stopping = true;
        if (worker->pool) {
            pat__thread_pool_add(worker->pool, &job->link);
            continue;
        }
        const pat_job_outcome outcome = handle(job);
        if (outcome != PAT_JOB_LATER) {
            job->outcome = outcome;
            done += outcome == PAT_JOB_DONE;
            make_room(job);
            pat__list_move(finished, &job->link);
        }
    }
    const bool all_done = done == self->jobs.count;
    release(self);
    return all_done;
}

void pat_worker_explain(pat_worker *worker, const pat_job *job, pat_str reason) {
    if (!worker || !job || !reason.ptr)
        return;
    active_job *const self = active_job_of(job);
    free(self->reason);
    self->reason_length = pat__min_size(reason.len, PAT_MAX_SUBJECT);
    self->reason = malloc(self->reason_length + 1);
    if (self->reason)
        memcpy(self->reason, reason.ptr, self->reason_length);
}

bool pat_worker_holds(pat_worker *worker, const pat_job *job) {
    return worker && job && pat__renewer_holds(&active_job_of(job)->renewer);
}
