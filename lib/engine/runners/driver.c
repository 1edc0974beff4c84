#include "engine/runners/driver.h"

#include "engine/runners/engine.h"
#include "engine/runners/loop.h"

#include <semaphore.h>
#include <stdlib.h>

enum {
    /* While round trips are this short, a new caller does not wake the loop, which is costly: its
     * work starts when the next reply comes. QUICK_POLL_MS bounds that delay. */
    QUICK_ROUND_TRIP_US = 500,
    QUICK_POLL_MS = 2,
    LONGEST_READ_MS = 20 /* A blocking read ends within this, whatever the kernel's tick. */
};

typedef struct {
    pat__link link;
    pat__driver *driver;
    pthread_t thread;
    pat_op *ops;
    size_t count;
    pat_error *errs;
    pat_status status;
    bool done;
    sem_t wakeup; /* Posted once: when its work is done, or else for it to run the loop. */
} caller;

struct pat__driver {
    const atomic_bool *interrupted;
    uv_async_t wakeup;

    pthread_mutex_t mutex; /* Guards these four. */
    pat__list inbox;
    bool is_running, wants_wakeup;
    pthread_t runner; /* The thread that runs the loop, or is about to, while is_running. */

    /* The rest belongs to the thread that runs the loop. */
    uv_loop_t loop;
    pat__engine *engine;
    pat__list started, finished;
    uv_timer_t poll_timer;
    bool is_polling, poll_timed_out;
};

/* libuv may block after running a timer, unless it is told to stop. */
static void on_turn_due(void *arg) {
    pat__driver *const self = arg;
    if (self->is_polling)
        uv_stop(&self->loop);
}

static void poll_loop(pat__driver *self) {
    self->is_polling = true;
    uv_run(&self->loop, UV_RUN_ONCE);
    self->is_polling = false;
}

static void on_poll_timeout(uv_timer_t *timer) {
    pat__driver *const self = PAT__CONTAINER_OF(timer, pat__driver, poll_timer);
    self->poll_timed_out = true;
    uv_stop(&self->loop);
}

void pat__driver_free(pat__driver *driver) {
    if (!driver)
        return;
    if (driver->engine) { /* It has no requests, so one turn closes it. */
        pat_async_close(driver->engine, NULL, NULL);
        pat__engine_turn(driver->engine);
    }
    uv_close((uv_handle_t *)&driver->poll_timer, NULL);
    pat__loop_close(&driver->loop, &driver->wakeup);
    pthread_mutex_destroy(&driver->mutex);
    free(driver);
}

pat__driver *pat__driver_new(pat__resources *resources, const atomic_bool *interrupted,
                             pat_error *err) {
    pat__driver *const self = malloc(sizeof *self);
    if (!self) {
        pat__out_of_memory(err);
        return NULL;
    }
    *self = (pat__driver){.interrupted = interrupted, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!pat__loop_open(&self->loop, &self->wakeup, NULL, err)) {
        free(self);
        return NULL;
    }
    uv_timer_init(&self->loop, &self->poll_timer);
    self->engine = pat__engine_new(&self->loop, resources);
    if (!self->engine) {
        pat__driver_free(self);
        pat__out_of_memory(err);
        return NULL;
    }
    self->engine->reactor.on_turn_due = on_turn_due;
    self->engine->reactor.turn_arg = self;
    pat__list_init(&self->inbox);
    pat__list_init(&self->started);
    pat__list_init(&self->finished);
    return self;
}

void pat__driver_wake(pat__driver *driver) {
    uv_async_send(&driver->wakeup);
}

static caller *caller_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, caller, link);
}

static void on_done(const pat_error *outcome, void *arg) {
    caller *const who = arg;
    who->status = outcome->status;
    pat__list_move(&who->driver->finished, &who->link);
}

static void start_inbox(pat__driver *self) {
    pat__list newcomers;
    pat__list_init(&newcomers);
    pthread_mutex_lock(&self->mutex);
    pat__list_move_all(&newcomers, &self->inbox);
    self->wants_wakeup = false;
    pthread_mutex_unlock(&self->mutex);
    PAT__EACH (at, &newcomers) {
        caller *const who = caller_at(at);
        const bool started =
            pat__engine_start(self->engine, who->ops, who->count, who->errs, on_done, who) != 0;
        pat__list_move(started ? &self->started : &self->finished, at);
    }
}

static void wake_finished(pat__driver *self, const caller *me) {
    PAT__EACH (at, &self->finished) {
        caller *const who = caller_at(at);
        pat__list_remove(at);
        who->done = true;
        if (who != me)
            sem_post(&who->wakeup);
    }
}

/* Waits for a reply that is due any moment, without letting new callers wake the loop. Returns
 * false if it did not wait, or no reply came. */
static bool await_quick_reply(pat__driver *self) {
    const pat__reactor *const reactor = &self->engine->reactor;
    pat__connection *const only = pat__only_connection(reactor);
    if (reactor->round_trip_us >= QUICK_ROUND_TRIP_US ||
        !pat__router_expects_reply(&self->engine->router))
        return false;
    if (only && !only->tls && !reactor->has_background_work &&
        !pat__reactor_timer_due(reactor, reactor->now_ms + LONGEST_READ_MS))
        return pat__connection_wait(only);
    if (self->started.next == self->started.prev) /* One caller is not worth a timer. */
        return false;
    uv_update_time(&self->loop);
    uv_timer_start(&self->poll_timer, on_poll_timeout, QUICK_POLL_MS, 0);
    self->poll_timed_out = false;
    poll_loop(self);
    uv_timer_stop(&self->poll_timer);
    return !self->poll_timed_out;
}

static void await_events(pat__driver *self) {
    if (await_quick_reply(self) || self->engine->reactor.turn_due)
        return;
    pthread_mutex_lock(&self->mutex);
    const bool is_quiet = self->wants_wakeup = pat__list_empty(&self->inbox);
    pthread_mutex_unlock(&self->mutex);
    if (is_quiet)
        poll_loop(self);
}

static void hand_over(pat__driver *self) {
    pthread_mutex_lock(&self->mutex);
    pat__list *const callers = pat__list_empty(&self->inbox) ? &self->started : &self->inbox;
    caller *const next = pat__list_empty(callers) ? NULL : caller_at(callers->prev);
    self->is_running = next != NULL;
    if (next)
        self->runner = next->thread;
    pthread_mutex_unlock(&self->mutex);
    if (next)
        sem_post(&next->wakeup);
}

static void run_loop(pat__driver *self, const caller *me) {
    pat__engine *const engine = self->engine;
    /* The loop has not run since the last call, and connecting or probing may be under way. */
    if (engine->reactor.has_background_work)
        uv_run(&self->loop, UV_RUN_NOWAIT);
    for (;;) {
        pat__scheduler_set_interrupted(&engine->scheduler, *self->interrupted);
        start_inbox(self);
        pat__engine_turn(engine);
        wake_finished(self, me);
        if (me->done)
            break;
        if (!engine->reactor.turn_due)
            await_events(self);
    }
    hand_over(self);
}

pat_status pat__driver_run(pat__driver *driver, pat_op *ops, size_t count, pat_error *errs) {
    static const pat_error nested = {
        PAT_EINVAL, "a client cannot be used from inside its own on_operation", {0}};
    caller me = {.driver = driver,
                 .thread = pthread_self(),
                 .ops = ops,
                 .count = count,
                 .errs = errs,
                 .status = PAT_ENOMEM};
    pat__list_init(&me.link);
    pthread_mutex_lock(&driver->mutex);
    const bool sleeps = driver->is_running, wakes = driver->wants_wakeup;
    if (!sleeps) {
        driver->runner = me.thread;
    } else if (pthread_equal(driver->runner, me.thread)) {
        pthread_mutex_unlock(&driver->mutex);
        return pat__fail_all(ops, count, errs, &nested);
    }
    sem_init(&me.wakeup, 0, 0);
    pat__list_move(&driver->inbox, &me.link);
    driver->is_running = true;
    driver->wants_wakeup = false;
    pthread_mutex_unlock(&driver->mutex);
    if (wakes)
        pat__driver_wake(driver);
    while (sleeps && sem_wait(&me.wakeup) != 0)
        continue; /* A signal came. */
    if (!me.done)
        run_loop(driver, &me);
    sem_destroy(&me.wakeup);
    return me.status;
}
