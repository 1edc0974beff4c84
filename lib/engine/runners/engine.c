/* The engine's life and its turns. */
#include "engine/runners/engine.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/routing/router.h"
#include "engine/scheduler/request.h"

#include <stdlib.h>

enum { FIRST_BACKOFF_MS = 10, LONGEST_BACKOFF_MS = 250, LONGEST_SLEEP_MS = 60000 };

static void on_idle(uv_idle_t *idle) {
    pat__engine *const engine = idle->data;
    pat__engine_turn(engine);
    if (!engine->turn_due && !engine->closed)
        uv_idle_stop(idle);
}

void pat__engine_schedule(pat__engine *engine) {
    if (engine->turn_due || engine->closed)
        return;
    engine->turn_due = true;
    if (engine->wake)
        engine->wake(engine->wake_arg);
    else
        uv_idle_start(&engine->idle, on_idle);
}

pat__engine *pat__engine_new(uv_loop_t *loop, pat__config *config) {
    pat__engine *const engine = calloc(1, sizeof *engine);
    if (engine)
        engine->plan = calloc(1, sizeof *engine->plan);
    if (!engine || !engine->plan) {
        free(engine);
        return NULL;
    }
    engine->loop = loop;
    engine->config = pat__config_retain(config);
    engine->jitter =
        (uint64_t)pat__monotonic_us() * UINT64_C(0x9e3779b97f4a7c15) ^ (uintptr_t)engine;
    pat__list *const lists[] = {&engine->completed, &engine->fresh,       &engine->returned,
                                &engine->delayed,   &engine->connections, &engine->attachments};
    for (size_t i = 0; i < PAT__COUNT(lists); i++)
        pat__list_init(lists[i]);
    pat__topology_init(engine);
    pat__channels_init(engine);
    uv_idle_init(loop, &engine->idle);
    uv_timer_init(loop, &engine->uv_timer);
    engine->idle.data = engine->uv_timer.data = engine;
    engine->references = 2;
    return engine;
}

void pat__engine_retain(pat__engine *engine) {
    engine->references++;
}

void pat__engine_release(pat__engine *engine) {
    if (--engine->references > 0)
        return;
    void (*const on_closed)(void *) = engine->on_closed;
    void *const arg = engine->closed_arg;
    pat__config_release(engine->config);
    pat__op_clear(&engine->scratch);
    free(engine->plan);
    free(engine->slots);
    free(engine);
    if (on_closed)
        on_closed(arg);
}

static void free_litter(pat__engine *engine) {
    engine->has_litter = false;
    PAT__EACH (at, &engine->connections) {
        pat__connection *const connection = PAT__CONTAINER_OF(at, pat__connection, link);
        if (connection->state == PAT__CLOSED)
            pat__connection_free(connection);
    }
}

static void on_handle_closed(uv_handle_t *handle) {
    pat__engine_release(handle->data);
}

static void shut_down(pat__engine *engine) {
    engine->closed = true;
    pat__channels_close(engine);
    pat__topology_close(engine);
    free_litter(engine);
    uv_close((uv_handle_t *)&engine->idle, on_handle_closed);
    uv_close((uv_handle_t *)&engine->uv_timer, on_handle_closed);
}

static void on_timer(uv_timer_t *timer) {
    pat__engine *const engine = timer->data;
    engine->timer_ms = 0;
    pat__engine_schedule(engine);
}

/* The timer is only ever moved earlier, since most alarms are stopped before they ring. It is also
 * the one handle that keeps the loop alive. */
static void set_timer(pat__engine *engine, int64_t now) {
    const pat__timer *const first = engine->timers.first;
    const bool busy = pat__engine_busy(engine);
    const int64_t at =
        pat__max(now, pat__min(first ? first->at_ms : INT64_MAX, now + LONGEST_SLEEP_MS));
    if ((first || busy) && (engine->timer_ms == 0 || at < engine->timer_ms)) {
        engine->timer_ms = at;
        uv_update_time(engine->loop);
        uv_timer_start(&engine->uv_timer, on_timer, (uint64_t)(at - now), 0);
    }
    (busy ? uv_ref : uv_unref)((uv_handle_t *)&engine->uv_timer);
}

static void ring_alarms(pat__engine *engine, int64_t now) {
    if (!engine->timers.first || engine->timers.first->at_ms > now)
        return;
    /* The loop may have been held up, with the answers waiting all along. */
    PAT__EACH (at, &engine->connections)
        pat__connection_poll(PAT__CONTAINER_OF(at, pat__connection, link));
    for (pat__timer *timer; (timer = engine->timers.first) != NULL && timer->at_ms <= now;) {
        pat__timer_stop(timer);
        if (timer->callback)
            timer->callback(timer);
    }
}

void pat__engine_turn(pat__engine *engine) {
    const int64_t now = pat__monotonic_ms();
    engine->turn_due = true; /* Whatever the first two stages start, this turn sends. */
    ring_alarms(engine, now);
    pat__requests_deliver(engine);
    engine->turn_due = false;
    if (engine->closing && !pat__engine_busy(engine)) {
        shut_down(engine);
        return;
    }
    pat__route(engine);
    pat__channels_flush(engine);
    pat__topology_flush(engine);
    if (engine->has_litter)
        free_litter(engine);
    /* An alarm that is due cannot be left to the timer, which an idle loop does not run. */
    const int64_t end_ms = pat__monotonic_ms();
    if (!pat__list_empty(&engine->completed) ||
        (engine->timers.first && engine->timers.first->at_ms <= end_ms))
        pat__engine_schedule(engine);
    set_timer(engine, end_ms);
}

void pat__engine_start_timer(pat__engine *engine, pat__timer *timer, int64_t delay_ms,
                             void (*callback)(pat__timer *)) {
    pat__timer_start(&engine->timers, timer, pat__monotonic_ms() + delay_ms, callback);
    pat__engine_schedule(engine);
}

void pat__engine_attach(pat__engine *engine, pat__attachment *attachment,
                        void (*closing)(pat__attachment *)) {
    attachment->closing = closing;
    pat__list_init(&attachment->link);
    pat__list_move(&engine->attachments, &attachment->link);
    pat__engine_schedule(engine);
}

void pat__engine_detach(pat__engine *engine, pat__attachment *attachment) {
    pat__list_remove(&attachment->link);
    pat__engine_schedule(engine);
}

int64_t pat__engine_backoff_ms(pat__engine *engine, unsigned failures) {
    const int64_t most =
        pat__min((int64_t)FIRST_BACKOFF_MS << pat__min(failures, 8), LONGEST_BACKOFF_MS);
    engine->jitter = engine->jitter * UINT64_C(6364136223846793005) + 1;
    return most / 2 + (int64_t)(engine->jitter >> 33) % (most / 2 + 1);
}

void pat__engine_report(const pat__engine *engine, pat_event_kind kind, const pat__address *address,
                        const char *detail) {
    if (!engine->config->on_event)
        return;
    const pat__label label = pat__address_label(address);
    const pat_event event = {.kind = kind, .address = label.text, .detail = detail};
    engine->config->on_event(&event, engine->config->event_arg);
}
