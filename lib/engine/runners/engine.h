/* The engine puts the layers together, and takes their turns. A pat_async is an engine on the
 * application's loop; a pat_client has one on a private loop. */
#ifndef PAT__ENGINE_H
#define PAT__ENGINE_H

#include "engine/runners/fork_mark.h"
#include "engine/runners/resources.h"
#include "engine/scheduler/scheduler.h"

typedef struct pat_async pat__engine;

/* Something that outlives single operations, such as a worker. It keeps the loop alive, and the
 * engine closes only once it has detached. */
typedef struct pat__attachment {
    pat__link link;
    void (*closing)(struct pat__attachment *attachment);
} pat__attachment;

struct pat_async {
    pat__resources *resources;
    pat__reactor reactor;
    pat__scheduler scheduler;
    pat__channels channels;
    pat__list attachments;
    void (*on_closed)(void *arg);
    void *closed_arg;
    pat__engine **owner_reference; /* An embedded client's pointer to it, which freeing it nulls. */
    pat__fork_mark *fork_mark;     /* Set only for an embedded client. */
    pat__router router;
};

/* Takes a reference to resources. Returns NULL if memory is out. */
pat__engine *pat__engine_new(uv_loop_t *loop, pat__resources *resources);

/* Only for an owner that has set reactor.on_turn_due. */
void pat__engine_turn(pat__engine *engine);

/* The rest is for services. */

void pat__engine_attach(pat__engine *engine, pat__attachment *attachment,
                        void (*closing)(pat__attachment *));
void pat__engine_detach(pat__engine *engine, pat__attachment *attachment);

/* As pat_start_all(), but it also works while the engine closes. */
static inline pat_ticket pat__engine_start(pat__engine *engine, pat_op *ops, size_t count,
                                           pat_error *errs, pat_done_fn *done, void *arg) {
    return pat__scheduler_start(&engine->scheduler, ops, count, errs, done, arg);
}

/* Writes what has been started, without waiting for the end of the turn. Only for the done callback
 * of a request. */
void pat__engine_write_now(pat__engine *engine);

static inline void pat__engine_start_timer(pat__engine *engine, pat__timer *timer, int64_t delay_ms,
                                           void (*callback)(pat__timer *)) {
    pat__reactor_start_timer(&engine->reactor, timer, delay_ms, callback);
}

static inline int64_t pat__engine_backoff_ms(pat__engine *engine, unsigned failures) {
    return pat__reactor_backoff_ms(&engine->reactor, failures);
}

static inline const pat__config *pat__engine_config(const pat__engine *engine) {
    return engine->reactor.config;
}

static inline uv_loop_t *pat__engine_loop(const pat__engine *engine) {
    return engine->reactor.loop;
}

static inline bool pat__engine_is_closing(const pat__engine *engine) {
    return engine->scheduler.tasks.closing;
}

/* Whether this is a forked child's copy, which shares its descriptors with the parent's. */
static inline bool pat__engine_is_inherited(const pat__engine *engine) {
    return engine->fork_mark && !pat__is_same_process(engine->fork_mark);
}

/* Why the application may not start work on engine, which may be NULL; or NULL if it may. */
static inline const pat_error *pat__engine_refusal(const pat__engine *engine) {
    static const pat_error missing = {PAT_EINVAL, "client is NULL", {0}};
    static const pat_error closing = {PAT_ECANCELED, "the client is closing", {0}};
    static const pat_error inherited = {
        PAT_EINVAL, "the client was made before fork(); make one in this process", {0}};
    if (!engine)
        return &missing;
    if (pat__engine_is_inherited(engine))
        return &inherited;
    return pat__engine_is_closing(engine) ? &closing : NULL;
}

static inline pat__channels *pat__engine_channels(pat__engine *engine) {
    return &engine->channels;
}

/* Whether the calling thread is inside the on_event of the engine's client. */
static inline bool pat__engine_in_event(const pat__engine *engine) {
    return pat__monitor_in_callback(&engine->resources->monitor);
}

#endif
