/* What workers, consumers and subscribers have in common: starting, reporting errors and stopping.
 *
 * A service is attached to an engine, which does not finish closing until the service is freed. It
 * starts operations with pat__engine_start(), which also works while the engine closes.
 *
 * Handlers of engine events only record what happened and wake the service. work() then runs from a
 * timer, where it is safe for the application's callbacks to start, stop and close anything. */
#ifndef PAT__SERVICE_H
#define PAT__SERVICE_H

#include "engine/runners/engine.h"

typedef struct pat__service {
    /* Set before pat__service_start(). on_error may be NULL. */
    void (*work)(struct pat__service *service);
    void (*on_error)(const pat_error *error, void *arg);
    void *arg;

    pat__engine *engine;
    pat_error *run_outcome; /* What the _run function will return. NULL on an application's loop. */
    bool stopping;

    /* Private. */
    pat__attachment attachment;
    pat__timer timer;
    int64_t work_started_ms;
    void (*stopped)(void *arg);
    void *stopped_arg;
    pat_error last_error;
    int64_t last_error_ms;
    bool error_pending;
} pat__service;

/* Fails if client is NULL or closing. */
bool pat__service_can_start(const pat_async *client, pat_error *err);

/* Attaches the service to engine and wakes it. */
void pat__service_start(pat__service *service, pat__engine *engine);

/* Calls work() within delay_ms. Pending wake-ups are cleared when work() runs. */
void pat__service_wake(pat__service *service, int64_t delay_ms);

/* Whether work() has run callbacks for so long that it must return and let the loop do I/O. If so,
 * it is called again in the loop's next iteration. */
bool pat__service_should_yield(pat__service *service);

/* Calls on_error before the next work(). So that an outage does not flood the application, an error
 * is dropped if another is pending, or if the same one was reported within the last second. */
void pat__service_error(pat__service *service, const pat_error *error);

/* For an error before the service's first success. In a _run function, one that retrying cannot
 * fix, such as a wrong password, stops the service and is returned. Any other goes to on_error. */
void pat__service_startup_error(pat__service *service, const pat_error *error);

/* Sets stopping and wakes the service. Of several stopped callbacks, the first is kept. */
void pat__service_stop(pat__service *service, void (*stopped)(void *arg), void *arg);

/* Detaches the service, frees container, the allocation that holds it, and calls stopped. */
void pat__service_free(pat__service *service, void *container);

#endif
