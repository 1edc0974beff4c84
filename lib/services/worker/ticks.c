/* A reserve fires the ticks of the queue's schedules. This does so while the worker has no room for
 * a job, and so is not reserving. */
#include "services/worker/state.h"

#include "core/number.h"

static void on_tick_due(pat__timer *timer);

void pat__worker_expect_tick(pat_worker *worker, int64_t in_ms) {
    if (worker->ticks.announced)
        in_ms = 1;
    if (in_ms > 0 && !pat__worker_must_stop(worker))
        pat__engine_start_timer(worker->service.engine, &worker->ticks.timer,
                                pat__min(in_ms, PAT__QUEUE_LONGEST_WAIT_MS), on_tick_due);
}

static void on_ticked(const pat_error *outcome, void *arg) {
    pat_worker *const worker = arg;
    worker->ticks.ticket = 0;
    if (pat__worker_must_stop(worker)) {
        pat__service_wake(&worker->service, 0);
    } else if (outcome->status != PAT_OK) {
        pat__service_error(&worker->service, outcome);
        pat__worker_expect_tick(worker,
                                1 + pat__worker_backoff_ms(worker, worker->ticks.failures++));
    } else {
        worker->ticks.failures = 0;
        pat__worker_expect_tick(worker, worker->ticks.next_in_ms);
    }
}

static void on_tick_due(pat__timer *timer) {
    pat_worker *const worker = PAT__CONTAINER_OF(timer, pat_worker, ticks.timer);
    if (worker->batch || worker->ticks.ticket != 0 || pat__worker_must_stop(worker))
        return; /* The operation that is running sets the timer again. */
    worker->ticks.announced = false;
    pat_op op = pat__queue_tick(worker->queue, &worker->ticks.next_in_ms);
    worker->ticks.ticket =
        pat__engine_start(worker->service.engine, &op, 1, NULL, on_ticked, worker);
    if (worker->ticks.ticket == 0)
        on_ticked(&pat__no_memory, worker);
}

bool pat__worker_stop_ticks(pat_worker *worker) {
    pat__timer_stop(&worker->ticks.timer);
    pat_cancel(worker->service.engine, worker->ticks.ticket);
    return worker->ticks.ticket == 0;
}
