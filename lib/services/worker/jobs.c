/* A worker's jobs: runs the handler, renews the lease meanwhile, and sends the outcome. */
#include "services/worker/state.h"

#include "core/clock.h"
#include "core/number.h"
#include "services/renewer.h"

#include <inttypes.h>
#include <stdio.h>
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
    pat_str reason, result;           /* Owned, or NULL. */
    atomic_int_least64_t deadline_ms; /* Monotonic. 0 until on_job begins, or without a limit. */
    bool finished_late;               /* Set with outcome. */
    bool timed_out; /* Its failure is sent, and its handler may still write outcome. */
    pat__timer time_limit, retry;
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

static void free_texts(const active_job *self) {
    if (self->reason.ptr || self->result.ptr) {
        pat__free_const(self->reason.ptr);
        pat__free_const(self->result.ptr);
    }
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
    if (!self->timed_out)
        free_texts(self);
    release(self->batch);
}

static pat_op outcome_op(const active_job *self) {
    const pat_queue *const queue = self->batch->worker->queue;
    const pat_str receipt = self->job.receipt;
    if (self->timed_out) {
        char why[80];
        (void)snprintf(why, sizeof why, "it timed out: timeout_ms is %" PRId64,
                       self->batch->worker->options.timeout_ms);
        return pat_queue_fail(queue, receipt, pat_cstr(why), NULL);
    }
    const pat_str reason = self->reason.ptr ? self->reason : PAT__LIT("its handler failed");
    switch (self->outcome) {
    case PAT_JOB_DONE:
        return self->result.ptr ? pat_queue_complete(queue, receipt, self->result, NULL)
                                : pat_queue_ack(queue, receipt, NULL);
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

static bool is_overdue(const active_job *self) {
    const int64_t deadline_ms = self->deadline_ms;
    return deadline_ms != 0 && pat__monotonic_ms() >= deadline_ms;
}

static void time_out(active_job *self) {
    pat_worker *const worker = self->batch->worker;
    const bool was_held = self->renewer.engine != NULL;
    self->timed_out = true;
    self->batch->references++; /* For the outcome. */
    pat__renewer_stop(&self->renewer);
    send_outcome(&self->retry);
    if (was_held && worker->options.on_lost)
        worker->options.on_lost(worker, &self->job, worker->options.arg);
}

/* A thread may begin the handler later than the timer was set, and the timer is then set again. */
static void check_time_limit(pat__timer *timer) {
    active_job *const self = PAT__CONTAINER_OF(timer, active_job, time_limit);
    const pat_worker *const worker = self->batch->worker;
    const int64_t deadline_ms = self->deadline_ms, left_ms = deadline_ms != 0
                                                                 ? deadline_ms - pat__monotonic_ms()
                                                                 : worker->options.timeout_ms + 1;
    if (left_ms > 0)
        pat__engine_start_timer(worker->service.engine, timer, left_ms, check_time_limit);
    else if (!self->finished)
        time_out(self);
}

static void set_outcome(active_job *self, pat_job_outcome outcome) {
    self->outcome = outcome;
    self->finished_late = is_overdue(self);
}

static void complete(active_job *self) {
    const bool has_failed = self->timed_out;
    pat__timer_stop(&self->time_limit);
    self->timed_out |= self->finished_late;
    if (self->timed_out)
        free_texts(self);
    self->batch->references += !has_failed; /* For the outcome. The renewer drops its own. */
    pat__renewer_finish(&self->renewer);
    if (!has_failed)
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
    set_outcome(self, outcome);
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
    if (worker->stopping || expired)
        return PAT_JOB_GIVEN_BACK;
    if (worker->options.timeout_ms > 0) /* The clock counts whole milliseconds. */
        self->deadline_ms = pat__monotonic_ms() + worker->options.timeout_ms + 1;
    return worker->options.on_job(worker, &self->job, worker->options.arg);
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
        if (worker->options.timeout_ms > 0)
            check_time_limit(&job->time_limit);
        if (worker->pool) {
            pat__thread_pool_add(worker->pool, &job->link);
            continue;
        }
        const pat_job_outcome outcome = handle(job);
        if (outcome != PAT_JOB_LATER) {
            set_outcome(job, outcome);
            done += outcome == PAT_JOB_DONE && !job->finished_late;
            make_room(job);
            pat__list_move(finished, &job->link);
        }
    }
    const bool all_done = done == self->jobs.count;
    release(self);
    return all_done;
}

/* Returns false, and leaves *own NULL, if memory is out. */
static bool replace_text(pat_str *own, pat_str text) {
    char *copy = malloc(text.len + 1);
    const pat_str old = *own;
    *own = copy ? pat__copy_and_advance(&copy, text) : (pat_str){0};
    pat__free_const(old.ptr);
    return own->ptr != NULL;
}

void pat_worker_explain(pat_worker *worker, const pat_job *job, pat_str reason) {
    if (worker && job && reason.ptr)
        replace_text(&active_job_of(job)->reason,
                     (pat_str){reason.ptr, pat__min_size(reason.len, PAT_MAX_SUBJECT)});
}

pat_status pat_worker_set_result(pat_worker *worker, const pat_job *job, pat_str result,
                                 pat_error *err) {
    if (!worker || !job) {
        pat__error(err, PAT_EINVAL, "%s is NULL", worker ? "job" : "worker");
        return PAT_EINVAL;
    }
    if (!pat__check_result(worker->queue, result, err))
        return PAT_EINVAL;
    if (!replace_text(&active_job_of(job)->result, result)) {
        pat__out_of_memory(err);
        return PAT_ENOMEM;
    }
    pat__error_clear(err);
    return PAT_OK;
}

bool pat_worker_timed_out(pat_worker *worker, const pat_job *job) {
    return worker && job && is_overdue(active_job_of(job));
}

bool pat_worker_holds(pat_worker *worker, const pat_job *job) {
    return worker && job && !is_overdue(active_job_of(job)) &&
           pat__renewer_holds(&active_job_of(job)->renewer);
}
