#include "patterns/keeper.h"

#include "engine/net/thread.h"
#include "engine/runners/client.h"
#include "engine/runners/loop.h"
#include "patterns/lock/lease.h"
#include "services/renewer.h"
#include "services/service.h"

#include <stdlib.h>

/* The loop of a keeper for a blocking program. */
typedef struct {
    uv_loop_t loop;
    uv_async_t stop;
    pthread_t thread;
    bool abandoned; /* It was stopped from its own thread, which therefore cleans up. */
} own_loop;

struct pat_keeper {
    pat_keeper_options options;
    const pat__lease_handle *lessor;
    pat_lease lease;
    pat__renewer renewer;
    pat__engine *engine; /* NULL once it has ended. */
    pat__attachment attachment;
    bool threaded;
    own_loop own;
    char resource[];
};

static void free_keeper(pat_keeper *keeper) {
    pat__handle_release(keeper->lessor);
    free(keeper);
}

static void end_renewals(pat_keeper *keeper) {
    pat__engine *const engine = keeper->engine;
    if (!engine)
        return;
    keeper->engine = NULL;
    pat__renewer_stop(&keeper->renewer);
    pat__engine_detach(engine, &keeper->attachment);
    if (keeper->threaded)
        pat_async_close(engine, NULL, NULL);
}

static pat_op extend(pat__renewer *renewer, bool **held) {
    static const pat__op_kind kind = PAT__EXTEND_KIND("renewal", "handle");
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    *held = &keeper->lease.held;
    return pat__lease_extend(&kind, keeper->lessor, keeper->options.resource, &keeper->lease);
}

static void on_lost(pat__renewer *renewer, const pat_error *why) {
    pat_keeper *const keeper = PAT__CONTAINER_OF(renewer, pat_keeper, renewer);
    end_renewals(keeper);
    if (keeper->options.on_lost)
        keeper->options.on_lost(why, keeper->options.arg);
}

static void on_finished(pat__renewer *renewer) {
    free_keeper(PAT__CONTAINER_OF(renewer, pat_keeper, renewer));
}

static void on_client_closing(pat__attachment *attachment) {
    pat__renewer_lose(&PAT__CONTAINER_OF(attachment, pat_keeper, attachment)->renewer,
                      PAT_ECANCELED, "the client was closed, so the lease is no longer renewed");
}

static void begin(pat_keeper *keeper, pat__engine *engine) {
    static const pat__renewer_events events = {extend, on_lost, on_finished};
    keeper->engine = engine;
    pat__engine_attach(engine, &keeper->attachment, on_client_closing);
    pat__renewer_start(&keeper->renewer, &events, engine, keeper->lessor->lease_ms,
                       keeper->lease.valid_until_ms);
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
    keeper->lessor = options->locks ? pat__lease_handle_of(options->locks)
                                    : pat__lease_handle_of(options->semaphore);
    pat__handle_retain(keeper->lessor);
    pat__error_clear(err);
    return keeper;
}

pat_keeper *pat_keeper_start(pat_async *client, const pat_keeper_options *options, pat_error *err) {
    pat_keeper *const keeper =
        pat__service_can_start(client, err) ? new_keeper(client, options, err) : NULL;
    if (keeper)
        begin(keeper, client);
    return keeper;
}

static void on_stop(uv_async_t *stop) {
    end_renewals(PAT__CONTAINER_OF(stop, pat_keeper, own.stop));
    uv_unref((uv_handle_t *)stop);
}

static void close_own_loop(pat_keeper *keeper) {
    pat__loop_close(&keeper->own.loop, &keeper->own.stop);
    free_keeper(keeper);
}

static void *run_own_loop(void *arg) {
    pat_keeper *const keeper = arg;
    uv_run(&keeper->own.loop, UV_RUN_DEFAULT);
    if (keeper->own.abandoned)
        close_own_loop(keeper);
    return NULL;
}

pat_keeper *pat_keeper_start_thread(pat_client *client, const pat_keeper_options *options,
                                    pat_error *err) {
    pat_keeper *const keeper = new_keeper(client, options, err);
    if (!keeper)
        return NULL;
    if (!pat__loop_open(&keeper->own.loop, &keeper->own.stop, on_stop, err)) {
        free_keeper(keeper);
        return NULL;
    }
    keeper->threaded = true;
    pat__engine *const engine = pat__engine_new(&keeper->own.loop, pat__client_config(client));
    if (engine)
        begin(keeper, engine);
    if (engine ? pat__thread_start(&keeper->own.thread, run_own_loop, keeper, err)
               : pat__out_of_memory(err))
        return keeper;
    end_renewals(keeper);
    close_own_loop(keeper);
    return NULL;
}

bool pat_keeper_held(pat_keeper *keeper) {
    return keeper && pat__renewer_holds(&keeper->renewer);
}

static void stop_thread(pat_keeper *keeper) {
    const pthread_t thread = keeper->own.thread;
    uv_async_send(&keeper->own.stop);
    if (pthread_equal(thread, pthread_self())) {
        keeper->own.abandoned = true;
        pthread_detach(thread);
    } else {
        pthread_join(thread, NULL);
        close_own_loop(keeper);
    }
}

void pat_keeper_stop(pat_keeper *keeper) {
    if (keeper && keeper->threaded) {
        stop_thread(keeper);
    } else if (keeper) {
        end_renewals(keeper);
        pat__renewer_finish(&keeper->renewer);
    }
}
