#include "engine/runners/engine.h"

#include "core/clock.h"

#include <stdlib.h>

static pat__engine *engine_of(pat__reactor *reactor) {
    return PAT__CONTAINER_OF(reactor, pat__engine, reactor);
}

static bool is_busy(const pat__engine *engine) {
    return engine->scheduler.requests > 0 || !pat__list_empty(&engine->attachments);
}

static void shut_down(pat__engine *engine) {
    pat__reactor_close(&engine->reactor);
    pat__channels_close(&engine->channels);
    pat__router_close(&engine->router);
    pat__scheduler_destroy(&engine->scheduler);
    pat__connections_free_closed(&engine->reactor);
}

void pat__engine_turn(pat__engine *engine) {
    pat__reactor *const reactor = &engine->reactor;
    const int64_t began_ms = pat__monotonic_ms();
    pat__reactor_begin_turn(reactor, began_ms);
    if (pat__reactor_timer_due(reactor, began_ms)) {
        /* The loop may have been blocked, with replies waiting that came in time. */
        pat__connections_poll(reactor);
        pat__reactor_run_timers(reactor, began_ms);
    }
    pat__scheduler_run(&engine->scheduler);
    pat__reactor_end_callbacks(reactor, pat__monotonic_ms());
    if (pat__engine_is_closing(engine) && !is_busy(engine)) {
        shut_down(engine);
        return;
    }

    pat__router_route(&engine->router);
    pat__channels_flush(&engine->channels);
    pat__router_flush(&engine->router, is_busy(engine));
    if (reactor->has_closed_connections)
        pat__connections_free_closed(reactor);
    if (pat__scheduler_is_due(&engine->scheduler))
        pat__reactor_schedule(reactor);
    pat__reactor_end_turn(reactor, reactor->now_ms, is_busy(engine));
}

void pat__engine_write_now(pat__engine *engine) {
    engine->reactor.now_ms = pat__monotonic_ms();
    pat__router_route(&engine->router);
    pat__router_flush(&engine->router, true);
}

static void on_turn(pat__reactor *reactor) {
    pat__engine_turn(engine_of(reactor));
}

static void on_released(pat__reactor *reactor) {
    pat__engine *const engine = engine_of(reactor);
    if (engine->on_closed)
        engine->on_closed(engine->closed_arg);
    if (engine->owner_reference)
        *engine->owner_reference = NULL;
    pat__resources_release(engine->resources);
    free(engine);
}

pat__engine *pat__engine_new(uv_loop_t *loop, pat__resources *resources) {
    static const pat__reactor_events events = {on_turn, on_released};
    pat__engine *const engine = calloc(1, sizeof *engine);
    if (!engine)
        return NULL;
    engine->resources = pat__resources_retain(resources);
    pat__list_init(&engine->attachments);
    pat__reactor_init(&engine->reactor, loop, resources->config, &resources->monitor,
                      &resources->secrets, &events);
    pat__router_init(&engine->router, &engine->reactor, &resources->view);
    pat__channels_init(&engine->channels, &engine->router);
    pat__scheduler_init(&engine->scheduler, &engine->router, &engine->channels);
    return engine;
}

void pat__engine_attach(pat__engine *engine, pat__attachment *attachment,
                        void (*closing)(pat__attachment *)) {
    attachment->closing = closing;
    pat__list_init(&attachment->link);
    pat__list_move(&engine->attachments, &attachment->link);
    pat__reactor_schedule(&engine->reactor);
}

void pat__engine_detach(pat__engine *engine, pat__attachment *attachment) {
    pat__list_remove(&attachment->link);
    pat__reactor_schedule(&engine->reactor);
}
