/* The life of a service that calls the application back.
 *
 * Events only note what happened and wake the service. Its work function then runs from an alarm,
 * where the application's callbacks may start, stop and close whatever they like. */
#ifndef PAT__SERVICE_H
#define PAT__SERVICE_H

#include "engine/runners/engine.h"

typedef struct pat__service {
    void (*work)(struct pat__service *service);
    void (*on_error)(const pat_error *error, void *arg);
    void *arg;
    pat_error *outcome; /* Set if it runs for a plain program, which is told why it gave up. */

    pat__engine *engine;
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

/* Whether a service may start on client. */
bool pat__service_can_start(const pat_async *client, pat_error *err);

/* Attaches and wakes the service, whose first four members are set. */
void pat__service_start(pat__service *service, pat__engine *engine);

/* Has work called within delay_ms. Each call of work forgets all earlier wishes. */
void pat__service_wake(pat__service *service, int64_t delay_ms);

/* Whether work has run callbacks for long enough, and must let the loop turn. It is then called
 * again in the next turn, and no sooner. */
bool pat__service_should_yield(pat__service *service);

/* Has on_error called, later. In an outage failures come thick, so a repeated one is told once a
 * second, and of those in one turn only the first. */
void pat__service_error(pat__service *service, const pat_error *error);

/* For a failure before the service has ever worked. One that waiting will not mend, such as a wrong
 * password, ends a plain program's call. Otherwise it is trouble like any other. */
void pat__service_startup_error(pat__service *service, const pat_error *error);

void pat__service_stop(pat__service *service, void (*stopped)(void *arg), void *arg);

/* Detaches, frees memory, which holds life, and calls stopped. */
void pat__service_free(pat__service *service, void *memory);

/* The status of a plain program's call, given what pat__serve() returned. */
pat_status pat__service_outcome(pat_status served, const pat_error *outcome, pat_error *err);

#endif
