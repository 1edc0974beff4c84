/* A loop of the library's own, with an engine for each of some blocking clients. Every service of a
 * blocking program runs on one. */
#ifndef PAT__PRIVATE_LOOP_H
#define PAT__PRIVATE_LOOP_H

#include "engine/runners/engine.h"
#include "patterns/redlock.h"

typedef struct {
    uv_loop_t loop;
    uv_async_t wakeup; /* Keeps the loop alive, unless the owner unrefs it. */
    size_t engine_count;
    pat__engine *engines[PAT_MAX_REDLOCK_SERVERS];
} pat__private_loop;

/* on_wakeup may be NULL. The loop may outlive the clients. After a failure nothing is left open. */
bool pat__private_loop_open(pat__private_loop *self, pat_client *const *clients, size_t count,
                            uv_async_cb on_wakeup, pat_error *err);

/* Starts to close the engines, which stops the services on them. It may be called again. */
void pat__private_loop_close_engines(pat__private_loop *self);

/* Closes the engines, runs the loop until that is complete, and closes the loop. The loop must not
 * be running. */
void pat__private_loop_close(pat__private_loop *self);

#endif
