/* A private loop that any number of blocking calls use at once, without a thread of its own.
 *
 * A caller that finds the loop idle runs it until its own call is done, and then passes it to
 * another caller. The others sleep. */
#ifndef PAT__SHARED_LOOP_H
#define PAT__SHARED_LOOP_H

#include "services/private_loop.h"

#include <pthread.h>

typedef struct pat__loop_call {
    /* Runs on the loop. It, or a callback that it sets up, must call pat__shared_loop_done(). */
    void (*start)(struct pat__loop_call *call);

    /* Private. */
    pat__link link;
    bool done;
    uv_sem_t wake; /* Posted once: when the call is done, or else when it is to run the loop. */
} pat__loop_call;

typedef struct {
    pat__private_loop loop;

    /* Private to the thread that runs the loop. */
    pat__list started;
    const pat__loop_call *own_call; /* That thread's. */

    /* Guarded by the mutex. */
    pthread_mutex_t mutex;
    pat__list new_calls;
    bool busy; /* A caller runs the loop, or has been told to. */
} pat__shared_loop;

bool pat__shared_loop_open(pat__shared_loop *self, pat_client *const *clients, size_t count,
                           pat_error *err);

/* No call may be in progress. */
void pat__shared_loop_close(pat__shared_loop *self);

/* Blocks until call is done. The caller must not be a callback of this loop. Fails, without
 * starting the call, if memory is out. */
bool pat__shared_loop_call(pat__shared_loop *self, pat__loop_call *call, pat_error *err);

/* Lets call's thread return, so its memory must not be used afterwards. */
void pat__shared_loop_done(pat__shared_loop *self, pat__loop_call *call);

#endif
