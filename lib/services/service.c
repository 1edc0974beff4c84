#include "services/service.h"

#include "core/clock.h"

#include <stdlib.h>

enum { CALLBACK_SLICE_MS = 5, REPEAT_ERROR_MS = 1000 };

bool pat__service_can_start(const pat_async *client, pat_error *err) {
    const pat_error *const refusal = pat__engine_refusal(client);
    return !refusal || pat__error(err, refusal->status, "%s", refusal->message);
}

static void on_timer(pat__timer *timer) {
    pat__service *const service = PAT__CONTAINER_OF(timer, pat__service, timer);
    if (service->error_pending && service->on_error) {
        const pat_error error = service->last_error;
        service->error_pending = false;
        service->on_error(&error, service->arg);
    }
    service->work_started_ms = pat__monotonic_ms();
    service->work(service);
}

void pat__service_wake(pat__service *service, int64_t delay_ms) {
    if (!pat__timer_is_active(&service->timer) ||
        service->timer.at_ms > pat__monotonic_ms() + delay_ms)
        pat__engine_start_timer(service->engine, &service->timer, delay_ms, on_timer);
}

bool pat__service_should_yield(pat__service *service) {
    if (pat__monotonic_ms() < service->work_started_ms + CALLBACK_SLICE_MS)
        return false;
    pat__engine_start_timer(service->engine, &service->timer, 0, on_timer);
    return true;
}

static void on_closing(pat__attachment *attachment) {
    pat__service_stop(PAT__CONTAINER_OF(attachment, pat__service, attachment), NULL, NULL);
}

void pat__service_start(pat__service *service, pat__engine *engine) {
    service->engine = engine;
    pat__engine_attach(engine, &service->attachment, on_closing);
    pat__service_wake(service, 0);
}

void pat__service_error(pat__service *service, const pat_error *error) {
    const int64_t now = pat__monotonic_ms();
    if (!service->on_error || service->error_pending ||
        (now < service->last_error_ms + REPEAT_ERROR_MS &&
         strcmp(error->message, service->last_error.message) == 0))
        return;
    service->last_error = *error;
    service->last_error_ms = now;
    service->error_pending = true;
    pat__service_wake(service, 0);
}

void pat__service_startup_error(pat__service *service, const pat_error *error) {
    const pat_status status = error->status;
    if (!service->run_outcome || service->stopping ||
        (status != PAT_EAUTH && status != PAT_EDATA && status != PAT_ESERVER)) {
        pat__service_error(service, error);
        return;
    }
    *service->run_outcome = *error;
    pat__service_stop(service, NULL, NULL);
}

void pat__service_stop(pat__service *service, void (*stopped)(void *arg), void *arg) {
    if (!service->stopped) {
        service->stopped = stopped;
        service->stopped_arg = arg;
    }
    service->stopping = true;
    pat__service_wake(service, 0);
}

void pat__service_free(pat__service *service, void *container) {
    void (*const stopped)(void *) = service->stopped;
    void *const arg = service->stopped_arg;
    pat__timer_stop(&service->timer);
    pat__engine_detach(service->engine, &service->attachment);
    free(container);
    if (stopped)
        stopped(arg);
}
