#include "services/keeper/thread.h"

#include "core/error.h"
#include "engine/net/thread.h"
#include "services/client_state.h"
#include "services/private_loop.h"

#include <stdlib.h>

struct pat__keeper_thread {
    pat__client_state *state;
    pat__private_loop loop;
    pthread_t id;
    bool detached; /* The thread dropped the last reference itself, so it frees this struct. */

    /* Guarded by state->mutex. */
    size_t references;
    pat__list tasks;
};

static void free_thread(pat__keeper_thread *self) {
    pat__client_state_release(self->state);
    free(self);
}

static void on_wakeup(uv_async_t *wakeup) {
    pat__keeper_thread *const self = PAT__CONTAINER_OF(wakeup, pat__keeper_thread, loop.wakeup);
    pat__list tasks;
    pat__list_init(&tasks);
    pthread_mutex_lock(&self->state->mutex);
    pat__list_move_all(&tasks, &self->tasks);
    if (self->references == 0)
        uv_stop(&self->loop.loop);
    pthread_mutex_unlock(&self->state->mutex);
    PAT__EACH (at, &tasks) {
        pat__keeper_task *const task = PAT__CONTAINER_OF(at, pat__keeper_task, link);
        pat__list_remove(at);
        task->run(task, self->loop.engines[0]);
    }
}

static void *run_thread(void *arg) {
    pat__keeper_thread *const self = arg;
    uv_run(&self->loop.loop, UV_RUN_DEFAULT);
    pat__private_loop_close(&self->loop);
    if (self->detached)
        free_thread(self);
    return NULL;
}

static pat__keeper_thread *start_thread(pat_client *client, pat__client_state *state,
                                        pat_error *err) {
    pat__keeper_thread *const self = calloc(1, sizeof *self);
    if (!self) {
        pat__out_of_memory(err);
        return NULL;
    }
    self->state = state;
    pat__list_init(&self->tasks);
    if (pat__private_loop_open(&self->loop, &client, 1, on_wakeup, err)) {
        if (pat__thread_start(&self->id, run_thread, self, err)) {
            state->references++;
            return self;
        }
        pat__private_loop_close(&self->loop);
    }
    free(self);
    return NULL;
}

pat__keeper_thread *pat__keeper_thread_get(pat_client *client, pat_error *err) {
    pat__client_state *const state = pat__client_state_get(client, err);
    if (!state)
        return NULL;
    pthread_mutex_lock(&state->mutex);
    if (!state->keeper_thread)
        state->keeper_thread = start_thread(client, state, err);
    pat__keeper_thread *const self = state->keeper_thread;
    if (self)
        self->references++;
    pthread_mutex_unlock(&state->mutex);
    pat__client_state_release(state);
    return self;
}

void pat__keeper_thread_release(pat__keeper_thread *self) {
    pat__client_state *const state = self->state;
    pthread_mutex_lock(&state->mutex);
    const bool last = --self->references == 0;
    if (last) {
        state->keeper_thread = NULL;
        uv_async_send(&self->loop.wakeup); /* Under the mutex, or the loop might have closed. */
    }
    pthread_mutex_unlock(&state->mutex);
    if (last && pat__keeper_thread_is_current(self)) {
        self->detached = true;
        pthread_detach(self->id);
    } else if (last) {
        pthread_join(self->id, NULL);
        free_thread(self);
    }
}

void pat__keeper_thread_post(pat__keeper_thread *self, pat__keeper_task *task,
                             void (*run)(pat__keeper_task *task, pat__engine *engine)) {
    task->run = run;
    pat__list_init(&task->link);
    pthread_mutex_lock(&self->state->mutex);
    pat__list_move(&self->tasks, &task->link);
    uv_async_send(&self->loop.wakeup);
    pthread_mutex_unlock(&self->state->mutex);
}

bool pat__keeper_thread_is_current(const pat__keeper_thread *self) {
    return pthread_equal(self->id, pthread_self());
}

bool pat__keeper_thread_in_event(const pat__keeper_thread *self) {
    return pat__engine_in_event(self->loop.engines[0]);
}

bool pat__keeper_thread_inherited(const pat__keeper_thread *self) {
    return pat__client_state_inherited(self->state);
}
