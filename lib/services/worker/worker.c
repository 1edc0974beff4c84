/* Starts and stops a worker, and reserves its jobs. One reserve runs at a time. */
#include "services/worker/state.h"

#include "core/clock.h"
#include "core/number.h"
#include "services/blocking.h"

#include <stdlib.h>

enum {
    MAX_RESERVE = 256, /* Jobs in one reserve. Memory for them is allocated beforehand. */
    LARGE_BATCH = 32,
    HEARTBEAT_MS = 15000
};

static void advance(pat_worker *worker);

static void on_reserve_failed(pat_worker *worker, const pat_error *failure) {
    if (pat__worker_must_stop(worker))
        return;
    const int64_t pause_ms = pat__worker_backoff_ms(worker, worker->failures++);
    worker->resume_ms = pat__monotonic_ms() + pause_ms;
    pat__service_wake(&worker->service, pause_ms);
    if (worker->started)
        pat__service_error(&worker->service, failure);
    else
        pat__service_startup_error(&worker->service, failure);
}

/* After a large batch of quick jobs, the next reserve is written before their acknowledgements. The
 * server then acknowledges these jobs while the handlers run the next. Any other outcome may make a
 * job ready, and so must come before the reserve. */
static void run_batch(pat_worker *worker) {
    const bool is_large = worker->reserved->count >= LARGE_BATCH;
    pat__list finished;
    pat__list_init(&finished);
    const bool all_done = pat__job_batch_start(worker->batch, &finished);
    worker->batch = NULL;
    if (is_large && all_done && !pat__worker_must_stop(worker)) {
        advance(worker);
        pat__engine_write_now(worker->service.engine);
    }
    pat__worker_send_outcomes(&finished);
}

static void on_reserved(const pat_error *outcome, void *arg) {
    pat_worker *const worker = arg;
    worker->ticket = 0;
    if (outcome->status == PAT_OK) {
        worker->failures = 0;
        worker->started = true;
        pat__worker_expect_tick(worker, worker->reserve.tick_in_ms);
    } else if (outcome->status != PAT_ECANCELED || !worker->restarts_reserve) {
        on_reserve_failed(worker, outcome);
    }
    worker->restarts_reserve = false;
    run_batch(worker);
    advance(worker);
}

/* The first reserve does not wait for a job, so it shows at once whether the worker can run. */
static void reserve(pat_worker *worker, size_t count) {
    worker->batch = pat__job_batch_new(worker, count, &worker->reserved);
    if (!worker->batch) {
        on_reserve_failed(worker, &pat__no_memory);
        return;
    }
    worker->ticks.announced = false; /* The reserve looks at the schedules. */
    worker->reserve = (pat__worker_reserve){.may_take_suspect = !worker->runs_suspect};
    pat_op op = pat__queue_reserve(worker->queue, count, worker->started ? PAT_MAX_DURATION_MS : 0,
                                   worker->reserved, &worker->reserve);
    worker->ticket = pat__engine_start(worker->service.engine, &op, 1, NULL, on_reserved, worker);
    if (worker->ticket == 0)
        on_reserved(&pat__no_memory, worker);
}

static void free_resources(pat_worker *worker) {
    pat__thread_pool_free(worker->pool);
    pat__handle_release(worker->queue);
    /* The thread that last woke the loop may still hold the mutex. */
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
    if (!pat__worker_stop_ticks(worker) || worker->batch_count > 0)
        return;
    pat__unlisten(&worker->listener);
    pthread_mutex_lock(&worker->mutex);
    worker->closing = true;
    pthread_mutex_unlock(&worker->mutex);
    uv_close((uv_handle_t *)&worker->wakeup, on_closed);
}

/* Nothing would wake a waiting reserve for the suspects that it has passed over. */
static void restart_reserve(pat_worker *worker) {
    worker->restarts_reserve = true;
    pat_cancel(worker->service.engine, worker->ticket);
}

/* Reserves more jobs if there is room. A worker that is stopping is closed once it has no jobs. */
static void advance(pat_worker *worker) {
    const size_t room = (size_t)worker->options.concurrency - worker->unfinished;
    if (worker->closing)
        return;
    const int64_t pause_ms = worker->failures > 0 ? worker->resume_ms - pat__monotonic_ms() : 0;
    if (pat__worker_must_stop(worker))
        shut_down(worker);
    else if (pause_ms > 0)
        pat__service_wake(&worker->service, pause_ms);
    else if (!worker->batch && room > 0)
        reserve(worker, pat__min_size(room, MAX_RESERVE));
    else if (worker->batch && !worker->reserve.may_take_suspect && !worker->runs_suspect)
        restart_reserve(worker);
}

static void work(pat__service *service) {
    advance(PAT__CONTAINER_OF(service, pat_worker, service));
}

static void on_wakeup(uv_async_t *wakeup) {
    pat__worker_collect(wakeup->data);
    advance(wakeup->data);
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

/* Each waiting reserve listens to the queue's channel itself. The worker's listener keeps the
 * subscription open between reserves, gives its connection a heartbeat, and hears of schedules. */
static void on_channel_event(pat__listener *listener, const pat__channel_event *event) {
    pat_worker *const worker = PAT__CONTAINER_OF(listener, pat_worker, listener);
    if (event->what == PAT__SUBSCRIBED || /* It may have missed the message. */
        (event->what == PAT__MESSAGE && pat__equal(event->payload, PAT__LIT("schedule")))) {
        worker->ticks.announced = true;
        pat__worker_expect_tick(worker, 0);
    }
}

static bool check_start(const pat_async *client, const pat_queue *queue,
                        const pat_worker_options *options, pat_error *err) {
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err))
        return false;
    if (!queue || !options->on_job) {
        pat__error(err, PAT_EINVAL, "%s is NULL", queue ? "on_job" : "queue");
        return false;
    }
    return pat__option_range("concurrency", options->concurrency, 0, PAT_MAX_BATCH, err) &&
           pat__option_duration("timeout_ms", options->timeout_ms, err) &&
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
                     .listener = {.on_event = on_channel_event, .heartbeat_ms = HEARTBEAT_MS},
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

static pat__service *start_service(pat_async *engine, const void *queue, const void *given,
                                   pat_error *err) {
    const pat_worker_options *const options = given;
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err))
        return NULL;
    pat_worker_options threaded = *options;
    threaded.threads = true;
    pat_worker *const worker = pat_worker_start(engine, queue, &threaded, err);
    return worker ? &worker->service : NULL;
}

pat_status pat_worker_run(pat_client *client, const pat_queue *queue,
                          const pat_worker_options *options, pat_error *err) {
    return pat__run_blocking(client, start_service, queue, options, err);
}
