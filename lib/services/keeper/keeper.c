/* A keeper is a renewer on an engine: the application's, or that of the client's keeper thread. */
#include "patterns/keeper.h"

#include "engine/net/thread.h"
#include "patterns/lock/lease.h"
#include "services/keeper/thread.h"
#include "services/renewer.h"
#include "services/service.h"

#include <stdlib.h>

struct pat_keeper {
    pat_keeper_options options;
    const pat__lease_handle *handle;
    pat_lease lease;
    pat__renewer renewer;
    pat__engine *engine; /* NULL while it is not renewing. */
    pat__attachment attachment;
    atomic_int references; /* The application's, and one while on_lost has a thread. */

    /* The rest is for a thread keeper. */
    pat__keeper_thread *thread;
    pat__keeper_task start_task, stop_task;
    atomic_bool stopping;
    bool stop_waits;  /* pat_keeper_stop() is waiting for stopped. */
    uv_sem_t stopped; /* Posted when the keeper thread has finished with it. */
    bool has_callback_thread;
    pthread_t callback_thread;
    pat_error why; /* For on_lost. */

    char resource[];
};

static void release(pat_keeper *keeper) {
    if (--keeper->references > 0)
        return;
    if (keeper->thread)
        uv_sem_destroy(&keeper->stopped);
    pat__handle_release(keeper->handle);
    free(keeper);
}

static pat_op extend(pat__renewer *renewer, bool **held) {
    static const pat__op_kind kind = PAT__EXTEND_KIND("renewal", "handle");
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    *held = &keeper->lease.held;
    return pat__lease_extend(&kind, keeper->handle, keeper->options.resource, &keeper->lease);
}

static void end_renewals(pat_keeper *keeper) {
    pat__engine *const engine = keeper->engine;
    if (!engine)
        return;
    keeper->engine = NULL;
    pat__renewer_stop(&keeper->renewer);
    pat__engine_detach(engine, &keeper->attachment);
}

static void on_client_closing(pat__attachment *attachment) {
    pat__renewer_lose(&PAT__CONTAINER_OF(attachment, pat_keeper, attachment)->renewer,
                      PAT_ECANCELED, "the client was closed, so the lease is no longer renewed");
}

static void begin_renewals(pat_keeper *keeper, const pat__renewer_events *events,
                           pat__engine *engine) {
    keeper->engine = engine;
    pat__engine_attach(engine, &keeper->attachment, on_client_closing);
    pat__renewer_start(&keeper->renewer, events, engine);
}

static bool check_options(const void *client, const pat_keeper_options *options, pat_error *err) {
    const pat_lease *const lease = options->lease;
    const pat_str resource = options->resource;
    if (!client)
        return pat__error(err, PAT_EINVAL, "client is NULL");
    if (!options->locks == !options->semaphore)
        return pat__error(err, PAT_EINVAL, "give either locks or semaphore");
    if (resource.len > PAT_MAX_SUBJECT || (!resource.ptr && resource.len > 0))
        return pat__error(err, PAT_EINVAL, "resource is NULL or over %d bytes", PAT_MAX_SUBJECT);
    return (lease && lease->held && memchr(lease->owner, '\0', sizeof lease->owner)) ||
           pat__error(err, PAT_EINVAL, "lease is not held: acquire it first");
}

static pat_keeper *new_keeper(const void *client, const pat_keeper_options *options,
                              pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err) || !check_options(client, options, err))
        return NULL;
    pat_keeper *const keeper = calloc(1, sizeof *keeper + options->resource.len + 1);
    if (!keeper) {
        pat__out_of_memory(err);
        return NULL;
    }
    char *text = keeper->resource;
    keeper->options = *options;
    keeper->options.resource = pat__copy_and_advance(&text, options->resource);
    keeper->lease = *options->lease;
    keeper->handle = options->locks ? pat__lease_handle_of(options->locks)
                                    : pat__lease_handle_of(options->semaphore);
    pat__handle_retain(keeper->handle);
    keeper->references = 1;
    pat__renewer_init(&keeper->renewer, keeper->handle->lease_ms, keeper->lease.valid_until_ms);
    pat__error_clear(err);
    return keeper;
}

/* On the application's loop */

static void on_lost(pat__renewer *renewer, const pat_error *why) {
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    end_renewals(keeper);
    if (keeper->options.on_lost)
        keeper->options.on_lost(why, keeper->options.arg);
}

static void on_finished(pat__renewer *renewer) {
    release(PAT__CONTAINER_OF(renewer, pat_keeper, renewer));
}

pat_keeper *pat_keeper_start(pat_async *client, const pat_keeper_options *options, pat_error *err) {
    static const pat__renewer_events events = {extend, on_lost, on_finished};
    pat_keeper *const keeper =
        pat__service_can_start(client, err) ? new_keeper(client, options, err) : NULL;
    if (keeper)
        begin_renewals(keeper, &events, client);
    return keeper;
}

/* On the client's keeper thread */

static void *call_on_lost(void *arg) {
    pat_keeper *const keeper = arg;
    if (!keeper->stopping)
        keeper->options.on_lost(&keeper->why, keeper->options.arg);
    release(keeper);
    return NULL;
}

/* on_lost may block, so it gets a thread of its own: it must delay neither the renewals of other
 * keepers nor their on_lost. If no thread can be started, it runs on this one. */
static void on_lost_in_thread(pat__renewer *renewer, const pat_error *why) {
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    end_renewals(keeper);
    if (!keeper->options.on_lost)
        return;
    keeper->why = *why;
    keeper->references++;
    keeper->has_callback_thread =
        pat__thread_start(&keeper->callback_thread, call_on_lost, keeper, NULL);
    if (!keeper->has_callback_thread)
        call_on_lost(keeper);
}

/* on_lost may use the client, which is held up while its on_event runs. */
static bool may_wait_for_on_lost(const pat_keeper *keeper) {
    return keeper->stop_waits && !pthread_equal(keeper->callback_thread, pthread_self()) &&
           !pat__keeper_thread_in_event(keeper->thread);
}

static void free_thread_keeper(pat_keeper *keeper) {
    if (keeper->has_callback_thread) {
        if (may_wait_for_on_lost(keeper))
            pthread_join(keeper->callback_thread, NULL);
        else
            pthread_detach(keeper->callback_thread);
    }
    pat__keeper_thread_release(keeper->thread);
    release(keeper);
}

static void on_finished_in_thread(pat__renewer *renewer) {
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    if (keeper->stop_waits)
        uv_sem_post(&keeper->stopped);
    else
        free_thread_keeper(keeper);
}

static void start_in_thread(pat__keeper_task *task, pat__engine *engine) {
    static const pat__renewer_events events = {extend, on_lost_in_thread, on_finished_in_thread};
    begin_renewals(PAT__CONTAINER_OF(task, pat_keeper, start_task), &events, engine);
}

static void stop_in_thread(pat__keeper_task *task, pat__engine *engine) {
    pat_keeper *const keeper = PAT__CONTAINER_OF(task, pat_keeper, stop_task);
    (void)engine;
    end_renewals(keeper);
    pat__renewer_finish(&keeper->renewer);
}

pat_keeper *pat_keeper_start_thread(pat_client *client, const pat_keeper_options *options,
                                    pat_error *err) {
    pat_keeper *const keeper = new_keeper(client, options, err);
    if (!keeper)
        return NULL;
    if (uv_sem_init(&keeper->stopped, 0) != 0) {
        pat__out_of_memory(err);
    } else if ((keeper->thread = pat__keeper_thread_get(client, err)) == NULL) {
        uv_sem_destroy(&keeper->stopped);
    } else {
        pat__keeper_thread_post(keeper->thread, &keeper->start_task, start_in_thread);
        return keeper;
    }
    release(keeper);
    return NULL;
}

/* The keeper thread cannot wait for itself, so when it is the caller (in on_event, say) it frees
 * the keeper later. */
static void stop_thread_keeper(pat_keeper *keeper) {
    const bool waits = !pat__keeper_thread_is_current(keeper->thread);
    keeper->stopping = true;
    keeper->stop_waits = waits;
    pat__keeper_thread_post(keeper->thread, &keeper->stop_task, stop_in_thread);
    if (waits) {
        uv_sem_wait(&keeper->stopped);
        free_thread_keeper(keeper);
    }
}

void pat_keeper_stop(pat_keeper *keeper) {
    if (!keeper)
        return;
    if (!keeper->thread) {
        end_renewals(keeper);
        pat__renewer_finish(&keeper->renewer);
    } else if (!pat__keeper_thread_inherited(keeper->thread)) {
        stop_thread_keeper(keeper);
    }
}

bool pat_keeper_held(pat_keeper *keeper) {
    return keeper && pat__renewer_holds(&keeper->renewer);
}
