#include "patterns/ratelimit/server_clock.h"

#include "core/clock.h"

enum {
    VALID_MS = 1000,
    REFRESH_MS = 300, /* Before the end of that. */
    MARGIN_MS = 16,   /* For drift, and for the other nodes of a cluster. */
    STEP_MS = 64      /* An argument costs the server less if it has just seen the same bytes. */
};

void pat__server_clock_set(pat__server_clock *clock, int64_t server_ms) {
    const int64_t now_ms = pat__monotonic_ms();
    atomic_store(&clock->offset_ms, server_ms - now_ms);
    atomic_store(&clock->valid_until_ms, now_ms + VALID_MS);
    atomic_store(&clock->refreshing, false);
}

int64_t pat__server_clock_estimate(pat__server_clock *clock) {
    const int64_t now_ms = pat__monotonic_ms();
    const int64_t left_ms = atomic_load(&clock->valid_until_ms) - now_ms;
    if (left_ms <= 0 || (left_ms < REFRESH_MS && !atomic_exchange(&clock->refreshing, true)))
        return 0;
    const int64_t estimate_ms = now_ms + atomic_load(&clock->offset_ms) - MARGIN_MS;
    return estimate_ms > 0 ? estimate_ms - estimate_ms % STEP_MS : 0;
}
