#include "patterns/keeper.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/client.h"
#include "engine/loop.h"
#include "engine/request.h"
#include "engine/thread.h"
#include "patterns/lock/lease.h"

#include <stdlib.h>

enum { LONGEST_RETRY_MS = 250 };

/* The loop of a keeper for a blocking program. */
typedef struct {
    uv_loop_t loop;
    uv_async_t stop;
    pthread_t thread;
    bool abandoned; /* It was stopped from its own thread, which therefore cleans up. */
} own_loop;

struct pat_keeper {
    pat_keeper_options options;
    const pat__lessor *lessor;
    pat_lease lease;
    atomic_int_least64_t safe_until_ms; /* 0 once it is lost. */
    pat_error why;

    pat__engine *engine; /* NULL once it has ended. */
    pat__attachment attachment;
    pat__alarm renewal, loss;
    pat_ticket ticket;
    bool stopped, threaded;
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
    keeper->safe_until_ms = 0;
    pat__alarm_stop(&keeper->renewal);
    pat__alarm_stop(&keeper->loss);
    pat__request_cancel(engine, keeper->ticket);
    pat__engine_detach(engine, &keeper->attachment);
    if (keeper->threaded)
        pat_async_close(engine, NULL, NULL);
}

static void on_loss(pat__alarm *alarm) {
    pat_keeper *const keeper = PAT__OWNER(alarm, pat_keeper, loss);
    const pat_error why = keeper->why; /* The callback may free the keeper. */
    end_renewals(keeper);
    if (keeper->options.on_lost)
        keeper->options.on_lost(&why, keeper->options.arg);
}

static void lose(pat_keeper *keeper, pat_status status, const char *why) {
    pat__error(&keeper->why, status, "%s", why);
    keeper->safe_until_ms = 0;
    pat__alarm_stop(&keeper->renewal);
    pat__engine_alarm(keeper->engine, &keeper->loss, 0, on_loss);
}

static void renew(pat__alarm *alarm);

static int64_t safe_until_ms(const pat_keeper *keeper) {
    return keeper->lease.valid_until_ms - keeper->lessor->lease_ms / 10;
}

static void plan(pat_keeper *keeper) {
    const int64_t left_ms = safe_until_ms(keeper) - pat__monotonic_ms();
    pat__error(&keeper->why, PAT_EUNAVAILABLE, "the lease could not be renewed in time");
    pat__engine_alarm(keeper->engine, &keeper->loss, left_ms, on_loss);
    /* With the margins, this is a third of the way through. */
    pat__engine_alarm(keeper->engine, &keeper->renewal, left_ms - keeper->lessor->lease_ms * 5 / 9,
                      renew);
}

static void retry(pat_keeper *keeper, const pat_error *failure) {
    pat__error(&keeper->why, failure->status, "the lease could not be renewed in time: %s",
               failure->message);
    pat__engine_alarm(keeper->engine, &keeper->renewal,
                      pat__min(keeper->lessor->lease_ms / 30 + 1, LONGEST_RETRY_MS), renew);
}

static void on_renewed(const pat_error *outcome, void *arg) {
    pat_keeper *const keeper = arg;
    int64_t safe_ms = keeper->safe_until_ms;
    keeper->ticket = 0;
    if (keeper->stopped)
        free_keeper(keeper);
    else if (safe_ms == 0)
        return;
    else if (outcome->status != PAT_OK)
        retry(keeper, outcome);
    else if (!keeper->lease.held)
        lose(keeper, PAT_OK, "the lease has ended, and another may hold it");
    else if (atomic_compare_exchange_strong(&keeper->safe_until_ms, &safe_ms,
                                            safe_until_ms(keeper)))
        plan(keeper);
}

static void renew(pat__alarm *alarm) {
    static const pat__op_kind kind = PAT__EXTEND_KIND("renewal", "handle");
    static const pat_error no_memory = {PAT_ENOMEM, "out of memory", {0}};
    pat_keeper *const keeper = PAT__OWNER(alarm, pat_keeper, renewal);
    /* Short enough to try again, on a new connection, if this one has gone silent. */
    const int64_t timeout_ms =
        pat__min(keeper->lessor->lease_ms / 3, keeper->engine->config->timeout_ms);
    pat_op op = pat_with_timeout(
        pat__lease_extend(&kind, keeper->lessor, keeper->options.resource, &keeper->lease),
        timeout_ms);
    keeper->ticket = pat__request_start(keeper->engine, &op, 1, NULL, on_renewed, keeper);
    if (keeper->ticket == 0)
        retry(keeper, &no_memory);
}

static void on_client_closing(pat__attachment *attachment) {
    lose(PAT__OWNER(attachment, pat_keeper, attachment), PAT_ECANCELED,
         "the client was closed, so the lease is no longer renewed");
}

static void begin(pat_keeper *keeper, pat__engine *engine) {
    keeper->engine = engine;
    keeper->safe_until_ms = safe_until_ms(keeper);
    pat__engine_attach(engine, &keeper->attachment, on_client_closing);
    plan(keeper);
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
    keeper->options.resource = pat__place(&text, options->resource);
    keeper->lease = *options->lease;
    keeper->lessor =
        options->locks ? pat__lessor_of(options->locks) : pat__lessor_of(options->semaphore);
    pat__handle_retain(keeper->lessor);
    pat__error_clear(err);
    return keeper;
}

pat_keeper *pat_keeper_start(pat_async *client, const pat_keeper_options *options, pat_error *err) {
    if (client && client->closing) {
        pat__error(err, PAT_ECANCELED, "the client is closing");
        return NULL;
    }
    pat_keeper *const keeper = new_keeper(client, options, err);
    if (keeper)
        begin(keeper, client);
    return keeper;
}

static void on_stop(uv_async_t *stop) {
    end_renewals(PAT__OWNER(stop, pat_keeper, own.stop));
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
    int64_t safe_ms = keeper ? keeper->safe_until_ms : 0;
    /* Having said no, it must not say yes after a late renewal. */
    while (safe_ms != 0 && pat__monotonic_ms() >= safe_ms)
        if (atomic_compare_exchange_strong(&keeper->safe_until_ms, &safe_ms, 0))
            return false;
    return safe_ms != 0;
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
        keeper->stopped = true;
        if (keeper->ticket == 0)
            free_keeper(keeper);
    }
}
