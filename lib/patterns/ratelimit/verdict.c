/* From the state that a script reports to a verdict. The script only decides: arithmetic costs the
 * server far more than it costs here. Each algorithm's .lua file describes its state. */
#include "patterns/ratelimit/limiter.h"

#include "core/number.h"

enum { STATE = 1, REFUSAL = 2, STORED_STATE = 3 };

typedef struct {
    const pat_ratelimit *limiter;
    int64_t now_us, now_ms;
    int64_t state[4]; /* The last is only the script's business. */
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
    return self->state[0] + self->limiter->window_ms - self->now_ms;
}

static int64_t units_in_use(const account *self) {
    const int64_t window_ms = self->limiter->window_ms;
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
                                  self->limiter->window_ms * 1000, self->state[2] + limit - 1,
                                  limit);
}

/* The time until no more than target is in use, given that more is now. A sliding window's state
 * tells this only for 0, and for one unit more than is free. */
static int64_t wait_ms(const account *self, int64_t target) {
    const int64_t window_ms = self->limiter->window_ms;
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
        return pat__ceil_div(bucket_time_us(self, target) - self->now_us, 1000);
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
                           : self->state[is_log ? 2 : 0];
}

void pat__verdict_from_count(const pat_ratelimit *limiter, int64_t now_us, int64_t count,
                             pat_verdict *verdict) {
    const int64_t now_ms = now_us / 1000;
    const account self = {limiter,
                          now_us,
                          now_ms,
                          {now_ms - now_ms % limiter->window_ms, count >= 0 ? count : -1 - count}};
    describe(&self, verdict);
    verdict->allowed = count >= 0;
    verdict->retry_after_ms = count >= 0 ? 0 : window_left_ms(&self);
}

/* Reads a mark and count doubles, which must be from least up. */
static bool unpack(pat_str *packed, char mark, int64_t *numbers, size_t count, int64_t least) {
    if (packed->len == 0 || packed->ptr[0] != mark)
        return false;
    *packed = pat__skip(*packed, 1);
    for (size_t i = 0; i < count; i++) {
        double number;
        if (!pat__take_double(packed, &number) || number < (double)least ||
            number > (double)PAT__MAX_EXACT)
            return false;
        numbers[i] = (int64_t)number;
    }
    return true;
}

static void apply_block(const pat_ratelimit *limiter, int64_t blocked_ms, pat_verdict *verdict) {
    verdict->allowed = false;
    verdict->blocked = true;
    verdict->never = blocked_ms < 0;
    blocked_ms = verdict->never ? limiter->window_ms : blocked_ms;
    verdict->retry_after_ms = pat__max(blocked_ms, verdict->retry_after_ms);
    verdict->reset_after_ms = pat__max(blocked_ms, verdict->reset_after_ms);
    verdict->more_after_ms =
        pat__max(blocked_ms, verdict->remaining > 0 ? 0 : verdict->more_after_ms);
    verdict->remaining = 0;
}

bool pat__verdict_from_state(const pat_ratelimit *limiter, int64_t now_us, int64_t cost,
                             pat_str *packed, pat_verdict *verdict) {
    account self = {limiter, now_us, now_us / 1000, {0}};
    int64_t refusal[2] = {-1, 0};
    if ((packed->len > 0 && packed->ptr[0] == REFUSAL &&
         !unpack(packed, REFUSAL, refusal, PAT__COUNT(refusal), -1)) ||
        !(packed->len > 0 && packed->ptr[0] == STORED_STATE
              ? unpack(packed, STORED_STATE, self.state, 4, 0)
              : unpack(packed, STATE, self.state, 3, 0)))
        return false;
    const int64_t fits_at_ms = refusal[0], blocked_ms = refusal[1];
    describe(&self, verdict);
    if (fits_at_ms >= 0) {
        if (cost > limiter->capacity || limiter->capacity == 0)
            return false;
        verdict->allowed = false;
        verdict->retry_after_ms =
            pat__max(1, fits_at_ms > 0 ? fits_at_ms - self.now_ms
                                       : wait_ms(&self, limiter->capacity - cost));
    }
    if (blocked_ms != 0)
        apply_block(limiter, blocked_ms, verdict);
    return true;
}
