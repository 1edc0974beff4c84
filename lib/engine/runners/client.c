/* The blocking client: the engine on a private loop that its callers drive.
 *
 * A caller that finds the loop free runs it until its own work is done, and then hands it on. The
 * others leave their work in the inbox and sleep. So one thread pays for no hand-over, and many
 * share round trips. */
#include "engine/runners/client.h"

#include "engine/runners/loop.h"
#include "engine/runners/wakeup_pipe.h"
#include "engine/scheduler/request.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* While replies come this fast, newcomers wait for the next one instead of waking the driver,
     * which costs more than it saves. NAP_MS bounds their wait if it does not come. */
    QUICK_ROUND_TRIP_US = 500,
    NAP_MS = 2
};

typedef struct {
    pat__link link;
    const pat_client *client;
    struct driver *driver;
    pat_op *ops;
    size_t count;
    pat_error *errs;
    pat_status status;
    bool done;
    uv_sem_t turn; /* Posted once: when its work is done, or else for it to drive. */
} caller;

/* One process's engine. */
typedef struct driver {
    pid_t pid;
    struct driver
        *inherited; /* The parent's. It shares the parent's epoll set, so it is left be. */
    uv_async_t wakeup;
    pat__wakeup_pipe interrupt_pipe;

    uv_mutex_t mutex;
    pat__list inbox;
    bool driving, wants_wakeup, thread_known;
    pthread_t thread;

    /* The driving thread's. */
    uv_loop_t loop;
    pat__engine *engine;
    pat__list started, finished;
    uv_timer_t nap;
    bool polling, overslept;
} driver;

struct pat_client {
    pat__config *config;
    driver *_Atomic driver;
    pat__client_extension *_Atomic extension;
    atomic_bool interrupted;
};

pat__client_extension *_Atomic *pat__client_extension_slot(pat_client *client) {
    return &client->extension;
}

pat__config *pat__client_config(const pat_client *client) {
    return client->config;
}

/* libuv may block after running a timer, unless it is told to stop. */
static void on_turn_due(void *arg) {
    driver *const self = arg;
    if (self->polling)
        uv_stop(&self->loop);
}

static void poll_loop(driver *self) {
    self->polling = true;
    uv_run(&self->loop, UV_RUN_ONCE);
    self->polling = false;
}

static void on_nap_over(uv_timer_t *timer) {
    driver *const self = PAT__CONTAINER_OF(timer, driver, nap);
    self->overslept = true;
    uv_stop(&self->loop);
}

static void free_driver(driver *self) {
    if (self->engine) {
        pat_async_close(self->engine, NULL, NULL);
        pat__engine_turn(self->engine);
        while (!self->engine->closed) { /* The engine's own errands may still be in flight. */
            if (!self->engine->turn_due)
                poll_loop(self);
            pat__engine_turn(self->engine);
        }
    }
    uv_close((uv_handle_t *)&self->nap, NULL);
    pat__loop_close(&self->loop, &self->wakeup);
    pat__wakeup_pipe_close(&self->interrupt_pipe);
    uv_mutex_destroy(&self->mutex);
    free(self);
}

static driver *new_driver(pat__config *config, pat_error *err) {
    driver *const self = calloc(1, sizeof *self);
    if (!self || uv_mutex_init(&self->mutex) != 0) {
        free(self);
        pat__out_of_memory(err);
        return NULL;
    }
    if (!pat__loop_open(&self->loop, &self->wakeup, NULL, err)) {
        uv_mutex_destroy(&self->mutex);
        free(self);
        return NULL;
    }
    uv_timer_init(&self->loop, &self->nap);
    self->engine = pat__engine_new(&self->loop, config);
    if (!self->engine) {
        free_driver(self);
        pat__out_of_memory(err);
        return NULL;
    }
    self->pid = getpid();
    self->engine->wake = on_turn_due;
    self->engine->wake_arg = self;
    pat__list_init(&self->inbox);
    pat__list_init(&self->started);
    pat__list_init(&self->finished);
    return self;
}

static bool is_ours(const driver *self) {
    return self && self->pid == getpid();
}

/* Takes no lock: in a forked child, any inherited one may be held for ever. */
static driver *driver_of(pat_client *client, pat_error *err) {
    driver *current = atomic_load(&client->driver);
    if (is_ours(current))
        return current;
    driver *const made = new_driver(client->config, err);
    if (!made)
        return NULL;
    made->inherited = current;
    if (atomic_compare_exchange_strong(&client->driver, &current, made))
        return made;
    free_driver(made);
    return current;
}

static void on_done(const pat_error *outcome, void *arg) {
    caller *const who = arg;
    who->status = outcome->status;
    pat__list_move(&who->driver->finished, &who->link);
}

static void admit_newcomers(driver *self) {
    pat__list newcomers;
    pat__list_init(&newcomers);
    uv_mutex_lock(&self->mutex);
    pat__list_move_all(&newcomers, &self->inbox);
    self->wants_wakeup = false;
    self->thread = pthread_self();
    self->thread_known = true;
    uv_mutex_unlock(&self->mutex);
    PAT__EACH (at, &newcomers) {
        caller *const who = PAT__CONTAINER_OF(at, caller, link);
        who->status = PAT_ENOMEM;
        const bool started =
            pat__engine_start(self->engine, who->ops, who->count, who->errs, on_done, who) != 0;
        pat__list_move(started ? &self->started : &self->finished, at);
    }
}

static void wake_finished(driver *self, const caller *me) {
    PAT__EACH (at, &self->finished) {
        caller *const who = PAT__CONTAINER_OF(at, caller, link);
        pat__list_remove(at);
        who->done = true;
        if (who != me)
            uv_sem_post(&who->turn);
    }
}

static void wait_for_events(driver *self) {
    pat__engine *const engine = self->engine;
    const bool crowded = self->started.next != self->started.prev;
    const bool naps = crowded && engine->answers_due > 0 &&
                      engine->round_trip_us < QUICK_ROUND_TRIP_US && !self->overslept;
    if (naps) {
        uv_update_time(&self->loop);
        uv_timer_start(&self->nap, on_nap_over, NAP_MS, 0);
    } else {
        uv_mutex_lock(&self->mutex);
        const bool quiet = self->wants_wakeup = pat__list_empty(&self->inbox);
        uv_mutex_unlock(&self->mutex);
        if (!quiet)
            return;
    }
    self->overslept = false;
    poll_loop(self);
    uv_timer_stop(&self->nap);
}

static void hand_over(driver *self) {
    uv_mutex_lock(&self->mutex);
    pat__list *const heirs = pat__list_empty(&self->inbox) ? &self->started : &self->inbox;
    caller *const heir =
        pat__list_empty(heirs) ? NULL : PAT__CONTAINER_OF(heirs->prev, caller, link);
    self->driving = heir != NULL;
    self->thread_known = false;
    uv_mutex_unlock(&self->mutex);
    if (heir)
        uv_sem_post(&heir->turn);
}

static void drive(driver *self, const caller *me) {
    for (;;) {
        pat__requests_interrupt(self->engine, me->client->interrupted);
        admit_newcomers(self);
        pat__engine_turn(self->engine);
        wake_finished(self, me);
        if (me->done)
            break;
        if (!self->engine->turn_due)
            wait_for_events(self);
    }
    hand_over(self);
}

static bool perform(driver *self, caller *me, pat_error *err) {
    uv_mutex_lock(&self->mutex);
    const bool reentered = self->thread_known && pthread_equal(self->thread, pthread_self());
    const bool sleeps = self->driving, wakes = self->wants_wakeup && !reentered;
    if (!reentered) {
        pat__list_move(&self->inbox, &me->link);
        self->driving = true;
        self->wants_wakeup = false;
    }
    uv_mutex_unlock(&self->mutex);
    if (reentered)
        return pat__error(err, PAT_EINVAL,
                          "a client cannot be used from inside its own event callback");
    if (wakes)
        uv_async_send(&self->wakeup);
    if (sleeps)
        uv_sem_wait(&me->turn);
    if (!me->done)
        drive(self, me);
    return true;
}

pat_status pat_run_all(pat_client *client, pat_op *ops, size_t count, pat_error *errs) {
    pat_error refusal;
    if (count == 0)
        return PAT_OK;
    if (!client) {
        pat__error(&refusal, PAT_EINVAL, "client is NULL");
        return pat__fail_all(ops, count, errs, &refusal);
    }
    /* A thread that was cancelled in here would take the loop with it. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    caller me = {.client = client,
                 .driver = driver_of(client, &refusal),
                 .ops = ops,
                 .count = count,
                 .errs = errs};
    bool performed = me.driver && (uv_sem_init(&me.turn, 0) == 0 || pat__out_of_memory(&refusal));
    if (performed) {
        pat__list_init(&me.link);
        performed = perform(me.driver, &me, &refusal);
        uv_sem_destroy(&me.turn);
    }
    pthread_setcancelstate(cancel_state, &cancel_state);
    return performed ? me.status : pat__fail_all(ops, count, errs, &refusal);
}

pat_status pat_run(pat_client *client, pat_op op, pat_error *err) {
    return pat_run_all(client, &op, 1, err);
}

pat_client *pat_client_new(const pat_client_options *options, pat_error *err) {
    pat__config *const config = pat__config_new(options, err);
    pat_client *const client = config ? calloc(1, sizeof *client) : NULL;
    if (client) {
        client->config = config;
    } else if (config) {
        pat__config_release(config);
        pat__out_of_memory(err);
    }
    return client;
}

void pat_client_free(pat_client *client) {
    if (!client)
        return;
    pat__client_extension *const extension = client->extension;
    if (extension)
        extension->release(extension);
    driver *const current = atomic_load(&client->driver);
    if (is_ours(current))
        free_driver(current);
    pat__config_release(client->config);
    free(client);
}

void pat_client_interrupt(pat_client *client) {
    if (!client)
        return;
    const int saved_errno = errno;
    client->interrupted = true;
    driver *const current = client->driver;
    if (is_ours(current)) {
        pat__wakeup_pipe_signal(&current->interrupt_pipe);
        uv_async_send(&current->wakeup);
    }
    errno = saved_errno;
}

void pat_client_resume(pat_client *client) {
    if (!client)
        return;
    client->interrupted = false;
    driver *const current = client->driver;
    if (!is_ours(current))
        return;
    pat__wakeup_pipe_clear(&current->interrupt_pipe);
    if (client->interrupted) /* Again, meanwhile. */
        pat__wakeup_pipe_signal(&current->interrupt_pipe);
}

bool pat__client_interrupted(const pat_client *client) {
    return client->interrupted;
}

int pat__client_interrupt_fd(pat_client *client, pat_error *err) {
    driver *const self = driver_of(client, err);
    const int descriptor = self ? pat__wakeup_pipe_fd(&self->interrupt_pipe, err) : -1;
    if (descriptor >= 0 && client->interrupted)
        pat__wakeup_pipe_signal(&self->interrupt_pipe);
    return descriptor;
}

void pat_client_stats(const pat_client *client, pat_stats *out) {
    const driver *const current = client ? client->driver : NULL;
    pat_async_stats(is_ours(current) ? current->engine : NULL, out);
}
