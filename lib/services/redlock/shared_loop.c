#include "services/redlock/shared_loop.h"

#include "core/error.h"

static pat__loop_call *call_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__loop_call, link);
}

static void start_new_calls(pat__shared_loop *self) {
    pat__list calls;
    pat__list_init(&calls);
    pthread_mutex_lock(&self->mutex);
    pat__list_move_all(&calls, &self->new_calls);
    pthread_mutex_unlock(&self->mutex);
    PAT__EACH (at, &calls) {
        pat__list_move(&self->started, at);
        call_at(at)->start(call_at(at));
    }
}

static void on_wakeup(uv_async_t *wakeup) {
    start_new_calls(PAT__CONTAINER_OF(wakeup, pat__shared_loop, loop.wakeup));
}

bool pat__shared_loop_open(pat__shared_loop *self, pat_client *const *clients, size_t count,
                           pat_error *err) {
    *self = (pat__shared_loop){.mutex = PTHREAD_MUTEX_INITIALIZER};
    pat__list_init(&self->started);
    pat__list_init(&self->new_calls);
    return pat__private_loop_open(&self->loop, clients, count, on_wakeup, err);
}

void pat__shared_loop_close(pat__shared_loop *self) {
    pat__private_loop_close(&self->loop);
    pthread_mutex_destroy(&self->mutex);
}

void pat__shared_loop_done(pat__shared_loop *self, pat__loop_call *call) {
    pat__list_remove(&call->link);
    call->done = true;
    if (call == self->own_call)
        uv_stop(&self->loop.loop);
    else
        uv_sem_post(&call->wake);
}

/* The newest call is likely to end last, so choosing it means the fewest hand-overs. */
static void hand_over(pat__shared_loop *self) {
    pthread_mutex_lock(&self->mutex);
    pat__list *const calls = pat__list_empty(&self->new_calls) ? &self->started : &self->new_calls;
    pat__loop_call *const next = pat__list_empty(calls) ? NULL : call_at(calls->prev);
    self->busy = next != NULL;
    pthread_mutex_unlock(&self->mutex);
    if (next)
        uv_sem_post(&next->wake);
}

static void run_loop(pat__shared_loop *self, const pat__loop_call *call) {
    self->own_call = call;
    start_new_calls(self);
    while (!call->done)
        uv_run(&self->loop.loop, UV_RUN_DEFAULT);
    self->own_call = NULL;
    hand_over(self);
}

bool pat__shared_loop_call(pat__shared_loop *self, pat__loop_call *call, pat_error *err) {
    if (uv_sem_init(&call->wake, 0) != 0)
        return pat__out_of_memory(err);
    call->done = false;
    pat__list_init(&call->link);

    pthread_mutex_lock(&self->mutex);
    const bool was_busy = self->busy;
    pat__list_move(&self->new_calls, &call->link);
    self->busy = true;
    pthread_mutex_unlock(&self->mutex);

    if (was_busy) {
        uv_async_send(&self->loop.wakeup);
        uv_sem_wait(&call->wake);
    }
    if (!call->done)
        run_loop(self, call);
    uv_sem_destroy(&call->wake);
    return true;
}
