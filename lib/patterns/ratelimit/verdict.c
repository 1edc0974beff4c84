#include "patterns/ratelimit/verdict.h"

#include "core/number.h"

typedef struct {
    const pat_ratelimit *limiter;
    int64_t now_us, now_ms;
    const int64_t *state;
    const pat__moment *moment;
} account;

/* (a * b + extra) / c, exactly, for numbers from 0 to 2^53. A result past that is cut to it. */
static int64_t scale(int64_t a, int64_t b, int64_t extra, int64_t c) {
    int64_t product;
    if (!__builtin_mul_overflow(a, b, &product) &&
        !__builtin_add_overflow(product, extra, &product))
        return pat__min(product / c, PAT__MAX_EXACT);
    int64_t quotient = 0, rest = 0;
    for (int64_t bit = INT64_C(1) << 53; bit > 0 && quotient <= PAT__MAX_EXACT; bit /= 2) {
        rest = rest * 2 + (b & bit ? a : 0) + (bit == 1 ? extra : 0);
        quotient = quotient * 2 + rest / c;
        rest %= c;
    }
    return pat__min(quotient, PAT__MAX_EXACT);
}

static int64_t window_left_ms(const account *self) {
    if (self->limiter->key_names_window)
        return self->moment->window.end_ms - self->now_ms;
    return self->state[0] + self->limiter->windows.length_ms - self->now_ms;
}

static int64_t units_in_use(const account *self) {
    const int64_t window_ms = self->limiter->windows.length_ms;
    const int64_t *const state = self->state;
    switch (self->limiter->algorithm) {
    case PAT_FIXED_WINDOW:
        return state[1];
    case PAT_SLIDING_COUNTER:
        return scale(state[1], pat__max(0, pat__min(window_left_ms(self), window_ms)),
                     window_ms - 1, window_ms) +
               state[2];
    case PAT_TOKEN_BUCKET:
        return state[1] + (state[2] > 0);
    default:
        return state[0];
    }
}

static int64_t bucket_time_us(const account *self, int64_t target) {
    const int64_t limit = self->limiter->limit;
    return self->state[0] + scale(pat__max(0, self->state[1] - target),
                                  self->limiter->windows.length_ms * 1000,
                                  self->state[2] + limit - 1, limit);
}

/* A look cannot lengthen the expiry that a faster rate has set, and a bucket is full once it
 * expires.
 */
static int64_t bucket_wait_ms(const account *self, int64_t target) {
    const int64_t refill_ms = pat__ceil_div(bucket_time_us(self, target) - self->now_us, 1000);
    const int64_t expiry_ms = self->state[3];
    return expiry_ms > 0 && !self->limiter->clock.now_ms
               ? pat__min(refill_ms, expiry_ms + 1 - self->now_ms)
               : refill_ms;
}

/* The time until no more than target is in use, given that more is now. A sliding window's state
 * tells this only for 0, and for one unit more than is free. */
static int64_t wait_ms(const account *self, int64_t target) {
    const int64_t window_ms = self->limiter->windows.length_ms;
    const int64_t *const state = self->state;
    switch (self->limiter->algorithm) {
    case PAT_FIXED_WINDOW:
        return window_left_ms(self);
    case PAT_SLIDING_COUNTER:
        if (state[2] <= target)
            return window_left_ms(self) -
                   scale(target - state[2], window_ms, 0, pat__max(1, state[1]));
        return window_left_ms(self) + window_ms - scale(target, window_ms, 0, state[2]);
    case PAT_TOKEN_BUCKET:
        return bucket_wait_ms(self, target);
    default:
        return (target == 0 ? state[2] + window_ms : state[1]) - self->now_ms;
    }
}

static void describe(const account *self, pat_verdict *verdict) {
    const pat_ratelimit *const limiter = self->limiter;
    const int64_t used = limiter->capacity > 0 ? units_in_use(self) : 0;
    *verdict = (pat_verdict){.allowed = true, .remaining = pat__max(0, limiter->capacity - used)};
    if (used == 0)
        return;
    const int64_t one_less = pat__min(used, limiter->capacity) - 1;
    const bool is_log = limiter->algorithm == PAT_SLIDING_WINDOW;
    verdict->reset_after_ms = pat__max(1, wait_ms(self, 0));
    verdict->more_after_ms = pat__max(1, wait_ms(self, is_log ? 1 : one_less));
    verdict->receipt = limiter->algorithm == PAT_TOKEN_BUCKET
                           ? pat__min(bucket_time_us(self, 0), PAT__MAX_EXACT)
                       : limiter->key_names_window ? self->moment->window.end_ms
                                                   : self->state[is_log ? 2 : 0];
}

static void apply_block(const account *self, int64_t blocked_ms, pat_verdict *verdict) {
    verdict->allowed = false;
    verdict->blocked = true;
    verdict->never = blocked_ms < 0;
    blocked_ms = verdict->never ? pat__window_length_ms(self->limiter, self->moment) : blocked_ms;
    verdict->retry_after_ms = pat__max(blocked_ms, verdict->retry_after_ms);
    verdict->reset_after_ms = pat__max(blocked_ms, verdict->reset_after_ms);
    verdict->more_after_ms =
        pat__max(blocked_ms, verdict->remaining > 0 ? 0 : verdict->more_after_ms);
    verdict->remaining = 0;
}

bool pat__verdict_from_report(const pat_ratelimit *limiter, const pat__moment *moment,
                              int64_t server_us, int64_t cost, const pat__report *report,
                              pat_verdict *verdict) {
    const bool is_callers_time = limiter->clock.now_ms || limiter->key_names_window;
    const int64_t now_us = is_callers_time ? moment->now_ms * 1000 : server_us;
    const account self = {limiter, now_us, now_us / 1000, report->state.numbers, moment};
    const pat__refusal *const refusal = &report->refusal;
    describe(&self, verdict);
    if (!report->refused)
        return true;
    if (refusal->fits_at_ms != PAT__FITS_NOW) {
        if (cost > limiter->capacity || limiter->capacity == 0)
            return false;
        verdict->allowed = false;
        verdict->retry_after_ms =
            pat__max(1, refusal->fits_at_ms > 0 ? refusal->fits_at_ms - self.now_ms
                                                : wait_ms(&self, limiter->capacity - cost));
    }
    if (refusal->blocked_ms != 0)
        apply_block(&self, refusal->blocked_ms, verdict);
    return !verdict->allowed;
}

bool pat__check_spent(pat__op *op, const pat_verdict *spent) {
    return pat__check_given(op, "spent", spent) &&
           pat__check_range(op, "the verdict's receipt", spent->receipt, 0, PAT__MAX_EXACT);
}

bool pat__state_unspend(const pat_ratelimit *limiter, pat__limit_state *state, int64_t units,
                        bool is_all) {
    static const size_t count_at[] = {[PAT_SLIDING_WINDOW] = 0,
                                      [PAT_FIXED_WINDOW] = 1,
                                      [PAT_SLIDING_COUNTER] = 2,
                                      [PAT_TOKEN_BUCKET] = 1};
    int64_t *const count = &state->numbers[count_at[limiter->algorithm]];
    if (*count < units)
        return false;
    *count -= units;
    if (is_all && limiter->algorithm == PAT_SLIDING_WINDOW)
        state->numbers[2] = state->numbers[3];
    return true;
}
