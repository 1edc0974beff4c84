#include "services/lifecycle.h"

#include "core/clock.h"

#include <stdlib.h>

enum { CALLBACK_SLICE_MS = 5, REPEAT_TROUBLE_MS = 1000 };

bool pat__life_possible(const pat_async *client, pat_error *err) {
    if (!client)
        return pat__error(err, PAT_EINVAL, "client is NULL");
    return !pat__engine_is_closing(client) ||
           pat__error(err, PAT_ECANCELED, "the client is closing");
}

static void on_timer(pat__timer *timer) {
    pat__lifecycle *const life = PAT__CONTAINER_OF(timer, pat__lifecycle, timer);
    if (life->trouble_due && life->on_error) {
        const pat_error trouble = life->trouble;
        life->trouble_due = false;
        life->on_error(&trouble, life->arg);
    }
    life->woke_ms = pat__monotonic_ms();
    life->work(life);
}

void pat__life_wake(pat__lifecycle *life, int64_t delay_ms) {
    if (!pat__timer_is_active(&life->timer) || life->timer.at_ms > pat__monotonic_ms() + delay_ms)
        pat__engine_start_timer(life->engine, &life->timer, delay_ms, on_timer);
}

bool pat__life_should_yield(pat__lifecycle *life) {
    if (pat__monotonic_ms() < life->woke_ms + CALLBACK_SLICE_MS)
        return false;
    pat__engine_start_timer(life->engine, &life->timer, 0, on_timer);
    return true;
}

static void on_closing(pat__attachment *attachment) {
    pat__life_stop(PAT__CONTAINER_OF(attachment, pat__lifecycle, attachment), NULL, NULL);
}

void pat__life_begin(pat__lifecycle *life, pat__engine *engine) {
    life->engine = engine;
    pat__engine_attach(engine, &life->attachment, on_closing);
    pat__life_wake(life, 0);
}

void pat__life_trouble(pat__lifecycle *life, const pat_error *error) {
    const int64_t now = pat__monotonic_ms();
    if (!life->on_error || life->trouble_due ||
        (now < life->trouble_ms + REPEAT_TROUBLE_MS &&
         strcmp(error->message, life->trouble.message) == 0))
        return;
    life->trouble = *error;
    life->trouble_ms = now;
    life->trouble_due = true;
    pat__life_wake(life, 0);
}

void pat__life_false_start(pat__lifecycle *life, const pat_error *error) {
    const pat_status status = error->status;
    if (!life->outcome || life->stopping ||
        (status != PAT_EAUTH && status != PAT_EDATA && status != PAT_ESERVER)) {
        pat__life_trouble(life, error);
        return;
    }
    *life->outcome = *error;
    pat__life_stop(life, NULL, NULL);
}

void pat__life_stop(pat__lifecycle *life, void (*stopped)(void *arg), void *arg) {
    if (!life->stopped) {
        life->stopped = stopped;
        life->stopped_arg = arg;
    }
    life->stopping = true;
    pat__life_wake(life, 0);
}

void pat__life_end(pat__lifecycle *life, void *memory) {
    void (*const stopped)(void *) = life->stopped;
    void *const arg = life->stopped_arg;
    pat__timer_stop(&life->timer);
    pat__engine_detach(life->engine, &life->attachment);
    free(memory);
    if (stopped)
        stopped(arg);
}

pat_status pat__life_outcome(pat_status served, const pat_error *outcome, pat_error *err) {
    if (served != PAT_OK)
        return served;
    if (err)
        *err = *outcome;
    return outcome->status;
}
