/* The engine: pat_async is this on the application's loop, and pat_client on a private one.
 *
 * Events only note what happened and schedule a turn. A turn rings due alarms, runs the callbacks
 * of completed requests, routes new commands to nodes and writes them, so that all that was started
 * since the last turn leaves together. */
#ifndef PAT__ENGINE_H
#define PAT__ENGINE_H

#include "core/run.h"
#include "engine/net/config.h"
#include "engine/net/connection.h"
#include "engine/pipeline/fusion.h"
#include "engine/pubsub/channel.h"
#include "engine/routing/topology.h"
#include "patterns/async.h"

#include <uv.h>

/* Written by the loop's thread alone and read by any. */
typedef atomic_uint_least64_t pat__counter;

typedef struct {
    pat__counter operations[PAT_EPROTOCOL + 1], round_trips, fused, retries, backlog;
} pat__statistics;

static inline void pat__count(pat__counter *counter, int64_t change) {
    atomic_store_explicit(counter,
                          atomic_load_explicit(counter, memory_order_relaxed) + (uint64_t)change,
                          memory_order_relaxed);
}

/* Something that outlives single operations, such as a worker. It keeps the loop alive, and the
 * engine closes only once it has detached. */
typedef struct pat__attachment {
    pat__link link;
    void (*closing)(struct pat__attachment *attachment);
} pat__attachment;

struct pat_async {
    uv_loop_t *loop;
    pat__config *config;
    pat__statistics statistics;

    /* Turns. With wake set, its owner takes them; otherwise the idle handle does. */
    void (*wake)(void *arg);
    void *wake_arg;
    bool turn_due, has_litter;
    uv_idle_t idle;
    uv_timer_t uv_timer;
    int64_t timer_ms; /* When the timer fires; 0 if it is stopped. */
    pat__timers timers;

    /* Requests. */
    struct pat__ticket_slot *slots;
    uint32_t slot_count, free_slot;
    size_t requests;
    pat__list completed;
    bool interrupted;

    /* Commands on their way to a node. */
    pat__list fresh, returned, delayed;
    pat__timer delay;
    pat_error last_refusal;

    pat__plan *plan;
    pat__op scratch;

    pat__topology topology;
    pat__channels channels;
    pat__list connections, attachments;
    size_t answers_due; /* Calls in flight on shared connections. */
    int64_t round_trip_us;
    uint64_t jitter;

    /* Closing. */
    bool closing, closed;
    size_t references; /* Handles that libuv has yet to give back. */
    void (*on_closed)(void *arg);
    void *closed_arg;
};

/* Takes a reference to config. Returns NULL if memory is out. */
pat__engine *pat__engine_new(uv_loop_t *loop, pat__config *config);

void pat__engine_schedule(pat__engine *engine);
void pat__engine_turn(pat__engine *engine);

void pat__engine_retain(pat__engine *engine);
void pat__engine_release(pat__engine *engine);

void pat__engine_attach(pat__engine *engine, pat__attachment *attachment,
                        void (*closing)(pat__attachment *));
void pat__engine_detach(pat__engine *engine, pat__attachment *attachment);

/* Sets an alarm delay_ms from now, from anywhere on the loop's thread. */
void pat__engine_start_timer(pat__engine *engine, pat__timer *timer, int64_t delay_ms,
                             void (*callback)(pat__timer *));

static inline bool pat__engine_busy(const pat__engine *engine) {
    return engine->requests > 0 || !pat__list_empty(&engine->attachments);
}

/* How long to wait after this many failures in a row: it doubles up to a cap, with jitter. */
int64_t pat__engine_backoff_ms(pat__engine *engine, unsigned failures);

static inline const pat__config *pat__engine_config(const pat__engine *engine) {
    return engine->config;
}

static inline uv_loop_t *pat__engine_loop(const pat__engine *engine) {
    return engine->loop;
}

static inline bool pat__engine_is_closing(const pat__engine *engine) {
    return engine->closing;
}

static inline pat__engine *pat__engine_channels(pat__engine *engine) {
    return engine;
}

/* As pat_start_all(), but it also works while the engine closes. */
pat_ticket pat__engine_start(pat__engine *engine, pat_op *ops, size_t count, pat_error *errs,
                             pat_done_fn *done, void *arg);

void pat__engine_report(const pat__engine *engine, pat_event_kind kind, const pat__address *address,
                        const char *detail);

#endif
