#include "engine/net/reactor.h"

#include "core/clock.h"
#include "core/number.h"

enum {
    FIRST_BACKOFF_MS = 10,
    LONGEST_BACKOFF_MS = 250,
    LONGEST_SLEEP_MS = 60000,
    SHORTEST_STALL_MS = 10
};

static void on_new_credentials(uv_async_t *changed) {
    pat__reactor_schedule(changed->data);
}

void pat__reactor_init(pat__reactor *reactor, uv_loop_t *loop, const pat__config *config,
                       pat__monitor *monitor, pat__secrets *secrets,
                       const pat__reactor_events *events) {
    *reactor = (pat__reactor){
        .loop = loop, .config = config, .monitor = monitor, .secrets = secrets, .events = events};
    reactor->random =
        (uint64_t)pat__monotonic_us() * UINT64_C(0x9e3779b97f4a7c15) ^ (uintptr_t)reactor;
    pat__list_init(&reactor->connections);
    uv_idle_init(loop, &reactor->idle);
    uv_timer_init(loop, &reactor->uv_timer);
    /* This cannot fail: a loop has the descriptor for such handles from its start. */
    uv_async_t *const changed = &reactor->secrets_watcher.changed;
    uv_async_init(loop, changed, on_new_credentials);
    uv_unref((uv_handle_t *)changed);
    reactor->idle.data = reactor->uv_timer.data = changed->data = reactor;
    reactor->references = 3;
    pat__secrets_watch(secrets, &reactor->secrets_watcher);
}

void pat__reactor_retain(pat__reactor *reactor) {
    reactor->references++;
}

void pat__reactor_release(pat__reactor *reactor) {
    if (--reactor->references == 0)
        reactor->events->released(reactor);
}

static void on_handle_closed(uv_handle_t *handle) {
    pat__reactor_release(handle->data);
}

void pat__reactor_close(pat__reactor *reactor) {
    reactor->closed = true;
    pat__secrets_unwatch(reactor->secrets, &reactor->secrets_watcher);
    uv_close((uv_handle_t *)&reactor->secrets_watcher.changed, on_handle_closed);
    uv_close((uv_handle_t *)&reactor->idle, on_handle_closed);
    uv_close((uv_handle_t *)&reactor->uv_timer, on_handle_closed);
}

static void on_idle(uv_idle_t *idle) {
    pat__reactor *const reactor = idle->data;
    reactor->events->turn(reactor);
    if (!reactor->turn_due && !reactor->closed)
        uv_idle_stop(idle);
}

void pat__reactor_schedule(pat__reactor *reactor) {
    if (reactor->turn_due || reactor->closed)
        return;
    reactor->turn_due = true;
    if (reactor->on_turn_due) {
        reactor->on_turn_due(reactor->turn_arg);
    } else {
        reactor->due_since_ms = pat__monotonic_ms();
        uv_idle_start(&reactor->idle, on_idle);
        if (reactor->wakeup)
            uv_async_send(reactor->wakeup);
    }
}

void pat__reactor_start_timer(pat__reactor *reactor, pat__timer *timer, int64_t delay_ms,
                              void (*callback)(pat__timer *)) {
    pat__timer_start(&reactor->timers, timer, pat__monotonic_ms() + delay_ms, callback);
    pat__reactor_schedule(reactor);
}

static void measure_stall(pat__reactor *reactor, int64_t now) {
    if (reactor->due_since_ms != 0 && now - reactor->due_since_ms >= SHORTEST_STALL_MS)
        reactor->stalled_ms += now - reactor->due_since_ms;
    reactor->due_since_ms = now;
}

void pat__reactor_begin_turn(pat__reactor *reactor, int64_t now) {
    reactor->turn++;
    reactor->turn_due = true;
    reactor->has_background_work = false;
    measure_stall(reactor, now);
}

void pat__reactor_run_timers(pat__reactor *reactor, int64_t now) {
    while (pat__reactor_timer_due(reactor, now)) {
        pat__timer *const timer = reactor->timers.first;
        pat__timer_stop(timer);
        if (timer->callback)
            timer->callback(timer);
    }
}

void pat__reactor_end_callbacks(pat__reactor *reactor, int64_t now) {
    measure_stall(reactor, now);
    reactor->now_ms = now;
    reactor->due_since_ms = 0;
    reactor->turn_due = false;
}

static void on_uv_timer(uv_timer_t *timer) {
    pat__reactor *const reactor = timer->data;
    const int64_t due_ms = reactor->uv_timer_ms;
    reactor->uv_timer_ms = 0;
    pat__reactor_schedule(reactor);
    if (reactor->busy && reactor->due_since_ms > due_ms)
        reactor->due_since_ms = due_ms;
}

static void set_uv_timer(pat__reactor *reactor, int64_t at_ms, int64_t now) {
    reactor->uv_timer_ms = at_ms;
    uv_update_time(reactor->loop);
    uv_timer_start(&reactor->uv_timer, on_uv_timer, (uint64_t)pat__max(at_ms - now, 0), 0);
}

void pat__reactor_trim_uv_timer(pat__reactor *reactor) {
    const pat__timer *const first = reactor->timers.first;
    if (reactor->closed || reactor->uv_timer_ms == 0)
        return;
    if (!first) {
        reactor->uv_timer_ms = 0;
        uv_timer_stop(&reactor->uv_timer);
    } else if (first->at_ms > reactor->uv_timer_ms) {
        set_uv_timer(reactor, first->at_ms, pat__monotonic_ms());
    }
}

/* A turn only ever moves the libuv timer earlier, since most timers are stopped before they fire.
 * That timer is also the only handle that keeps the loop alive. */
void pat__reactor_end_turn(pat__reactor *reactor, int64_t now, bool busy) {
    const pat__timer *const first = reactor->timers.first;
    const int64_t at_ms =
        pat__max(now, pat__min(first ? first->at_ms : INT64_MAX, now + LONGEST_SLEEP_MS));
    /* A timer that is due cannot be left to libuv, which does not run timers on an idle loop. */
    if (pat__reactor_timer_due(reactor, now))
        pat__reactor_schedule(reactor);
    if ((first || busy) && (reactor->uv_timer_ms == 0 || at_ms < reactor->uv_timer_ms))
        set_uv_timer(reactor, at_ms, now);
    reactor->busy = busy;
    (busy ? uv_ref : uv_unref)((uv_handle_t *)&reactor->uv_timer);
}

int64_t pat__reactor_backoff_ms(pat__reactor *reactor, unsigned failures) {
    const int64_t most =
        pat__min((int64_t)FIRST_BACKOFF_MS << pat__min(failures, 8), LONGEST_BACKOFF_MS);
    reactor->random = reactor->random * UINT64_C(6364136223846793005) + 1;
    return most / 2 + (int64_t)(reactor->random >> 33) % (most / 2 + 1);
}
