#include "services/renewer.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"

enum { LONGEST_RETRY_MS = 250 };

void pat__renewer_stop(pat__renewer *renewer) {
    pat__engine *const engine = renewer->engine;
    if (!engine)
        return;
    renewer->engine = NULL;
    renewer->safe_until_ms = 0;
    pat__timer_stop(&renewer->renewal);
    pat__timer_stop(&renewer->loss);
    pat_cancel(engine, renewer->ticket);
}

void pat__renewer_finish(pat__renewer *renewer) {
    pat__renewer_stop(renewer);
    renewer->finishing = true;
    if (renewer->ticket == 0)
        renewer->events->finished(renewer);
}

static void on_loss(pat__timer *timer) {
    pat__renewer *const renewer = PAT__CONTAINER_OF(timer, pat__renewer, loss);
    pat_error why = renewer->why;
    if (why.message[0] == '\0')
        pat__error(&why, PAT_EUNAVAILABLE, "the lease could not be renewed in time");
    pat__renewer_stop(renewer);
    renewer->events->lost(renewer, &why);
}

void pat__renewer_lose(pat__renewer *renewer, pat_status status, const char *why) {
    pat__error(&renewer->why, status, "%s", why);
    renewer->safe_until_ms = 0;
    pat__timer_stop(&renewer->renewal);
    pat__engine_start_timer(renewer->engine, &renewer->loss, 0, on_loss);
}

static void renew(pat__timer *timer);

/* The loss is reported a tenth of the lease early, since timers can be late. */
static int64_t with_margin(const pat__renewer *renewer, int64_t valid_until_ms) {
    return valid_until_ms - renewer->lease_ms / 10;
}

static void schedule(pat__renewer *renewer, int64_t safe_until_ms) {
    const int64_t left_ms = safe_until_ms - pat__monotonic_ms();
    renewer->why.message[0] = '\0';
    pat__engine_start_timer(renewer->engine, &renewer->loss, left_ms, on_loss);
    /* left_ms starts at about 8/9 of the lease, so this is after a third of it. */
    pat__engine_start_timer(renewer->engine, &renewer->renewal, left_ms - renewer->lease_ms * 5 / 9,
                            renew);
}

static void retry(pat__renewer *renewer, const pat_error *failure) {
    pat__error(&renewer->why, failure->status, "the lease could not be renewed in time: %s",
               failure->message);
    pat__engine_start_timer(renewer->engine, &renewer->renewal,
                            pat__min(renewer->lease_ms / 30 + 1, LONGEST_RETRY_MS), renew);
}

static void on_renewed(const pat_error *outcome, void *arg) {
    pat__renewer *const renewer = arg;
    int64_t safe_ms = renewer->safe_until_ms;
    const int64_t renewed_ms =
        with_margin(renewer, pat__lease_end_ms(renewer->lease_ms, renewer->sent_ms));
    renewer->ticket = 0;
    if (renewer->finishing)
        renewer->events->finished(renewer);
    else if (safe_ms == 0) /* It was stopped or lost meanwhile. */
        return;
    else if (outcome->status != PAT_OK)
        retry(renewer, outcome);
    else if (!*renewer->held)
        pat__renewer_lose(renewer, PAT_OK, "the lease has ended, and another may hold it");
    else if (atomic_compare_exchange_strong(&renewer->safe_until_ms, &safe_ms, renewed_ms))
        schedule(renewer, renewed_ms);
}

static void renew(pat__timer *timer) {
    pat__renewer *const renewer = PAT__CONTAINER_OF(timer, pat__renewer, renewal);
    /* Short enough to leave time for a retry on a new connection if this one hangs. */
    const int64_t timeout_ms =
        pat__min(renewer->lease_ms / 3, pat__engine_config(renewer->engine)->timeout_ms);
    pat_op op = pat_with_timeout(renewer->events->extend(renewer, &renewer->held), timeout_ms);
    renewer->sent_ms = pat__monotonic_ms();
    renewer->ticket = pat__engine_start(renewer->engine, &op, 1, NULL, on_renewed, renewer);
    if (renewer->ticket == 0)
        retry(renewer, &pat__no_memory);
}

void pat__renewer_init(pat__renewer *renewer, int64_t lease_ms, int64_t valid_until_ms) {
    renewer->lease_ms = lease_ms;
    /* The lease may come from a handle with a far shorter lease_ms, and be less than the margin. */
    const int64_t half_left_ms = pat__max(valid_until_ms - pat__monotonic_ms(), 0) / 2;
    renewer->safe_until_ms =
        pat__max(with_margin(renewer, valid_until_ms), valid_until_ms - half_left_ms);
}

void pat__renewer_start(pat__renewer *renewer, const pat__renewer_events *events,
                        pat__engine *engine) {
    renewer->events = events;
    renewer->engine = engine;
    schedule(renewer, renewer->safe_until_ms);
}

bool pat__renewer_holds(pat__renewer *renewer) {
    int64_t safe_ms = renewer->safe_until_ms;
    /* Record the expiry, so that a late renewal cannot make this true again. */
    while (safe_ms != 0 && pat__monotonic_ms() >= safe_ms)
        if (atomic_compare_exchange_strong(&renewer->safe_until_ms, &safe_ms, 0))
            return false;
    return safe_ms != 0;
}
