/* The embedded client: an engine on a private libuv loop, which another event loop drives.
 *
 * The host watches the private loop's epoll descriptor, which is readable whenever a socket is.
 * libuv's timers and idle handles never make it so. A timerfd in the epoll set stands in for the
 * first, and the wake-up handle for the second. */
#include "engine/net/socket.h"
#include "engine/runners/engine.h"
#include "engine/runners/loop.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* One pass of the loop reads replies, and the next runs their callbacks. */
enum { PASSES_PER_DISPATCH = 2 };

enum { DISARMED = 0, EXPIRED = -1 };

typedef struct {
    uv_loop_t loop;
    uv_async_t wakeup;
    int timer_fd;
    uv_poll_t timer_watcher; /* It also keeps the loop alive, so that unreferenced handles run. */
    int64_t timer_ms;    /* When the timerfd expires, in the loop's time; or one of the above. */
    pat__engine *engine; /* NULL once it has closed. */
    pat__fork_mark fork_mark;
    bool is_dispatching;
} embedded;

static embedded *embedded_of(const pat_async *client) {
    return client && client->owner_reference && !pat__engine_is_inherited(client)
               ? PAT__CONTAINER_OF(client->owner_reference, embedded, engine)
               : NULL;
}

static void on_timer_expired(uv_poll_t *watcher, int status, int events) {
    (void)status;
    (void)events;
    PAT__CONTAINER_OF(watcher, embedded, timer_watcher)->timer_ms = EXPIRED;
}

/* Setting a timerfd also makes it unreadable. A negative delay disarms it. */
static void set_timer(embedded *self, int delay_ms) {
    const int64_t at_ms = delay_ms < 0 ? DISARMED : (int64_t)uv_now(&self->loop) + delay_ms;
    struct itimerspec setting = {0};
    if (at_ms == self->timer_ms)
        return;
    if (delay_ms > 0)
        setting.it_value = (struct timespec){delay_ms / 1000, delay_ms % 1000 * 1000000L};
    self->timer_ms = at_ms;
    timerfd_settime(self->timer_fd, 0, &setting, NULL);
}

/* Work that is left over is signalled anew, since an edge-triggered host would not come back. */
static void ask_for_next_dispatch(embedded *self) {
    pat__reactor_trim_uv_timer(&self->engine->reactor);
    uv_update_time(&self->loop);
    const int delay_ms = uv_backend_timeout(&self->loop);
    if (delay_ms == 0)
        uv_async_send(&self->wakeup);
    else
        set_timer(self, delay_ms);
    self->engine->reactor.wakeup = &self->wakeup;
}

static void free_embedded(embedded *self) {
    if (uv_is_active((uv_handle_t *)&self->timer_watcher))
        uv_close((uv_handle_t *)&self->timer_watcher, NULL);
    pat__loop_close(&self->loop, &self->wakeup);
    if (self->timer_fd >= 0)
        close(self->timer_fd);
    pat__fork_mark_destroy(&self->fork_mark);
    free(self);
}

static bool open_timer(embedded *self, pat_error *err) {
    char text[64];
    self->timer_fd =
        pat__above_standard_streams(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
    const int error = self->timer_fd < 0
                          ? -self->timer_fd
                          : -uv_poll_init(&self->loop, &self->timer_watcher, self->timer_fd);
    if (error)
        return pat__error(err, PAT_EUNAVAILABLE, "cannot make a timer: %s",
                          pat__socket_error_text(error, text, sizeof text));
    uv_poll_start(&self->timer_watcher, UV_READABLE, on_timer_expired);
    return true;
}

pat_async *pat_async_new_embedded(const pat_client_options *options, pat_error *err) {
    embedded *const self = calloc(1, sizeof *self);
    if (!self) {
        pat__out_of_memory(err);
        return NULL;
    }
    if (!pat__loop_open(&self->loop, &self->wakeup, NULL, err)) {
        free(self);
        return NULL;
    }
    self->engine = open_timer(self, err) ? pat_async_new(&self->loop, options, err) : NULL;
    if (!self->engine) {
        free_embedded(self);
        return NULL;
    }
    pat__fork_mark_init(&self->fork_mark);
    self->engine->fork_mark = &self->fork_mark;
    self->engine->owner_reference = &self->engine;
    uv_run(&self->loop, UV_RUN_NOWAIT); /* Only this adds the handles to the epoll set. */
    ask_for_next_dispatch(self);
    return self->engine;
}

int pat_async_fd(const pat_async *client) {
    const embedded *const self = embedded_of(client);
    return self ? uv_backend_fd(&self->loop) : -1;
}

void pat_async_dispatch(pat_async *client) {
    embedded *const self = embedded_of(client);
    if (!self || self->is_dispatching)
        return;
    self->is_dispatching = true;
    client->reactor.wakeup = NULL;
    int passes = 0;
    do
        uv_run(&self->loop, UV_RUN_NOWAIT);
    while (++passes < PASSES_PER_DISPATCH && uv_backend_timeout(&self->loop) == 0);
    self->is_dispatching = false;
    if (self->engine)
        ask_for_next_dispatch(self);
    else
        free_embedded(self);
}
