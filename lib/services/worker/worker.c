/* A worker's life, and its one reserve at a time. */
#include "services/worker/state.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/runners/engine.h"
#include "services/blocking.h"

#include <stdlib.h>

enum {
    MAX_RESERVE = 256, /* Bounds the room that is set aside for each reserve. */
    HEARTBEAT_MS = 15000,
    FAST_RETRIES = 8
};

int64_t pat__worker_backoff_ms(pat_worker *worker, unsigned failures) {
    return pat__engine_backoff_ms(worker->service.engine, failures) *
           (failures > FAST_RETRIES ? 4 : 1);
}

static void note_failure(pat_worker *worker, const pat_error *failure) {
    if (worker->stopping || worker->service.stopping)
        return;
    const int64_t pause_ms = pat__worker_backoff_ms(worker, worker->failures++);
    worker->resume_ms = pat__monotonic_ms() + pause_ms;
    pat__service_wake(&worker->service, pause_ms);
    (worker->accepted ? pat__service_error : pat__service_startup_error)(&worker->service, failure);
}

static void on_reserved(const pat_error *outcome, void *arg) {
    pat_worker *const worker = arg;
    worker->ticket = 0;
    if (outcome->status == PAT_OK) {
        worker->failures = 0;
        worker->accepted = true;
    } else {
        note_failure(worker, outcome);
    }
    pat__job_batch_start(worker->batch);
    worker->batch = NULL;
    pat__worker_proceed(worker);
}

/* The first does not wait, to tell at once whether the worker is refused. */
static void reserve(pat_worker *worker, size_t count) {
    pat_jobs *jobs;
    worker->batch = pat__job_batch_new(worker, count, &jobs);
    if (!worker->batch) {
        note_failure(worker, &pat__no_memory);
        return;
    }
    pat_op op = pat__queue_reserve(worker->queue, count, worker->accepted ? PAT_MAX_DURATION_MS : 0,
                                   jobs, &worker->valid_until_ms);
    worker->ticket = pat__engine_start(worker->service.engine, &op, 1, NULL, on_reserved, worker);
    if (worker->ticket == 0)
        on_reserved(&pat__no_memory, worker);
}

static void free_resources(pat_worker *worker) {
    pat__thread_pool_free(worker->pool);
    pat__handle_release(worker->queue);
    /* Whoever woke the loop last may still hold the lock. */
    pthread_mutex_lock(&worker->mutex);
    pthread_mutex_unlock(&worker->mutex);
    pthread_mutex_destroy(&worker->mutex);
}

static void on_closed(uv_handle_t *wakeup) {
    pat_worker *const worker = wakeup->data;
    free_resources(worker);
    pat__service_stop(&worker->service, worker->stopped, worker->stopped_arg);
    pat__service_free(&worker->service, worker);
}

static void shut_down(pat_worker *worker) {
    worker->stopping = true;
    pat_cancel(worker->service.engine, worker->ticket);
    if (worker->batches > 0)
        return;
    pat__unlisten(&worker->listener);
    pthread_mutex_lock(&worker->mutex);
    worker->closing = true;
    pthread_mutex_unlock(&worker->mutex);
    uv_close((uv_handle_t *)&worker->wakeup, on_closed);
}

void pat__worker_proceed(pat_worker *worker) {
    const size_t room = (size_t)worker->options.concurrency - worker->unfinished;
    if (worker->closing)
        return;
    const int64_t pause_ms = worker->failures > 0 ? worker->resume_ms - pat__monotonic_ms() : 0;
    if (worker->stopping || worker->service.stopping)
        shut_down(worker);
    else if (pause_ms > 0)
        pat__service_wake(&worker->service, pause_ms);
    else if (!worker->batch && room > 0)
        reserve(worker, pat__min_size(room, MAX_RESERVE));
}

static void work(pat__service *service) {
    pat__worker_proceed(PAT__CONTAINER_OF(service, pat_worker, service));
}

static void on_wakeup(uv_async_t *wakeup) {
    pat__worker_collect(wakeup->data);
    pat__worker_proceed(wakeup->data);
}

void pat_worker_stop(pat_worker *worker, void (*stopped)(void *arg), void *arg) {
    if (!worker)
        return;
    pthread_mutex_lock(&worker->mutex);
    if (stopped) {
        worker->stopped = stopped;
        worker->stopped_arg = arg;
    }
    worker->stopping = true;
    if (!worker->closing)
        uv_async_send(&worker->wakeup);
    pthread_mutex_unlock(&worker->mutex);
}

bool pat_worker_stopping(const pat_worker *worker) {
    return worker && worker->stopping;
}

/* The reserve does the hearing. This listener keeps the subscription up, and watches over it. */
static void ignore_event(pat__listener *listener, const pat__channel_event *event) {
    (void)listener, (void)event;
}

static bool check_start(const pat_async *client, const pat_queue *queue,
                        const pat_worker_options *options, pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err))
        return false;
    if (!queue || !options->on_job) {
        pat__error(err, PAT_EINVAL, "%s is NULL", queue ? "on_job" : "queue");
        return false;
    }
    return pat__option_range("concurrency", options->concurrency, 0, PAT_MAX_BATCH, err) &&
           pat__service_can_start(client, err);
}

static bool init_resources(pat_worker *worker, pat__engine *engine, pat_error *err) {
    if (worker->options.threads) {
        worker->pool =
            pat__thread_pool_new((size_t)worker->options.concurrency, pat__worker_run_job, err);
        if (!worker->pool)
            return false;
    }
    if (pat__listen(pat__engine_channels(engine), &worker->listener, PAT__SHARD_CHANNEL,
                    worker->queue->channel) &&
        uv_async_init(pat__engine_loop(engine), &worker->wakeup, on_wakeup) == 0)
        return true;
    pat__unlisten(&worker->listener);
    return pat__out_of_memory(err);
}

pat_worker *pat_worker_start(pat_async *client, const pat_queue *queue,
                             const pat_worker_options *options, pat_error *err) {
    if (!check_start(client, queue, options, err))
        return NULL;
    pat_worker *const worker = malloc(sizeof *worker);
    if (!worker) {
        pat__out_of_memory(err);
        return NULL;
    }
    *worker =
        (pat_worker){.service = {.work = work, .on_error = options->on_error, .arg = options->arg},
                     .queue = queue,
                     .options = *options,
                     .listener = {.on_event = ignore_event, .heartbeat_ms = HEARTBEAT_MS},
                     .wakeup.data = worker,
                     .mutex = PTHREAD_MUTEX_INITIALIZER};
    worker->options.concurrency = (int)pat__or_default(options->concurrency, 1);
    pat__handle_retain(queue);
    pat__list_init(&worker->finished);
    if (!init_resources(worker, client, err)) {
        free_resources(worker);
        free(worker);
        return NULL;
    }
    pat__service_start(&worker->service, client);
    pat__error_clear(err);
    return worker;
}

typedef struct {
    const pat_queue *queue;
    const pat_worker_options *options;
    pat_error refusal;
} blocking_run;

static bool start_blocking(pat_async *engine, void *arg, pat_error *err) {
    blocking_run *const run = arg;
    if (!PAT__OPTIONS_GIVEN(run->options, err))
        return false;
    pat_worker_options options = *run->options;
    options.threads = true;
    pat_worker *const worker = pat_worker_start(engine, run->queue, &options, err);
    if (worker)
        worker->service.outcome = &run->refusal;
    return worker != NULL;
}

pat_status pat_worker_run(pat_client *client, const pat_queue *queue,
                          const pat_worker_options *options, pat_error *err) {
    blocking_run run = {.queue = queue, .options = options};
    return pat__service_outcome(pat__run_blocking(client, start_blocking, &run, err), &run.refusal,
                                err);
}
