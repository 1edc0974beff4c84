/* What every layer of an engine shares: the event loop, the options, timers and the monitor.
 *
 * The engine works in turns. A socket event or a new operation only records what happened and
 * schedules a turn, so that all commands that are ready by then leave in one write. */
#ifndef PAT__REACTOR_H
#define PAT__REACTOR_H

#include "core/list.h"
#include "engine/net/config.h"
#include "engine/net/monitor.h"
#include "engine/net/secrets.h"
#include "engine/net/timer.h"

#include <uv.h>

typedef struct pat__reactor pat__reactor;

typedef struct {
    void (*turn)(pat__reactor *reactor);
    void (*released)(pat__reactor *reactor); /* It is closed, and libuv is done with its handles. */
} pat__reactor_events;

struct pat__reactor {
    uv_loop_t *loop;
    const pat__config *config;
    pat__monitor *monitor;
    pat__secrets *secrets;
    pat__timers timers;

    /* If set, it is called when a turn is due, and its owner takes the turn. Otherwise an idle
     * handle on the loop does. */
    void (*on_turn_due)(void *arg);
    void *turn_arg;
    bool turn_due;
    uv_async_t *wakeup; /* If set, it is signalled when the idle handle is started. */

    /* Something is under way that no caller waits for, such as a probe. An owner that takes the
     * turns should poll the loop before the next one. Each turn sets it anew. */
    bool has_background_work;

    int64_t now_ms; /* When this turn's callbacks ended. For the stages after them. */
    uint64_t turn;  /* Its number, from 1. */
    pat__list connections;
    bool has_closed_connections;
    int64_t round_trip_us; /* A moving average, over the shared connections. */
    bool closed;

    /* Private. */
    const pat__reactor_events *events;
    pat__secrets_watcher secrets_watcher;
    uv_idle_t idle;
    uv_timer_t uv_timer;
    int64_t uv_timer_ms; /* When it fires; 0 if it is stopped. */
    int64_t due_since_ms, stalled_ms;
    bool busy;
    size_t references;
    uint64_t random;
};

/* config, monitor and secrets must outlive it. */
void pat__reactor_init(pat__reactor *reactor, uv_loop_t *loop, const pat__config *config,
                       pat__monitor *monitor, pat__secrets *secrets,
                       const pat__reactor_events *events);

/* No more turns follow. events->released is called once every reference is released. */
void pat__reactor_close(pat__reactor *reactor);

/* Each libuv handle holds a reference until its close callback. */
void pat__reactor_retain(pat__reactor *reactor);
void pat__reactor_release(pat__reactor *reactor);

void pat__reactor_schedule(pat__reactor *reactor);

/* Starts a timer, from inside or outside a turn. */
void pat__reactor_start_timer(pat__reactor *reactor, pat__timer *timer, int64_t delay_ms,
                              void (*callback)(pat__timer *));

/* The stages of a turn, in order. Until pat__reactor_end_callbacks(), whatever is scheduled is part
 * of this turn. With busy, the reactor keeps the loop alive afterwards. */
void pat__reactor_begin_turn(pat__reactor *reactor, int64_t now);
void pat__reactor_run_timers(pat__reactor *reactor, int64_t now);
void pat__reactor_end_callbacks(pat__reactor *reactor, int64_t now);
void pat__reactor_end_turn(pat__reactor *reactor, int64_t now, bool busy);

/* The libuv timer may still be set for the deadline of an operation that has completed. This moves
 * it to the earliest of our timers, or stops it. Only for a loop that something else keeps
 * alive. */
void pat__reactor_trim_uv_timer(pat__reactor *reactor);

/* For how long in all the application has blocked the loop while the engine had work to do. */
static inline int64_t pat__reactor_stalled_ms(const pat__reactor *reactor, int64_t now) {
    return reactor->stalled_ms + (reactor->due_since_ms != 0 ? now - reactor->due_since_ms : 0);
}

static inline bool pat__reactor_timer_due(const pat__reactor *reactor, int64_t at_ms) {
    return reactor->timers.first && reactor->timers.first->at_ms <= at_ms;
}

/* How long to wait after this many failures in a row: it doubles up to a cap, with jitter. */
int64_t pat__reactor_backoff_ms(pat__reactor *reactor, unsigned failures);

#endif
