/* What a limiter has lately seen of the server's clock.
 *
 * A fixed window's check is cheaper if the script need not ask for the time: the counter's time to
 * live tells where the server is within a window, and an estimate tells which window that is. The
 * script checks the estimate against the time to live, and asks for the time if they disagree. So
 * a verdict's waits never depend on the estimate. Only its receipt does. That is wrong if the
 * estimate is off by a whole number of windows, and so an estimate is kept for just a second. */
#ifndef PAT__SERVER_CLOCK_H
#define PAT__SERVER_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts out zeroed. Any threads may use it at once. */
typedef struct {
    _Atomic int64_t offset_ms;      /* The server's time minus the monotonic time, at least. */
    _Atomic int64_t valid_until_ms; /* Monotonic. */
    atomic_bool refreshing;
} pat__server_clock;

/* Notes the time in a reply that has just arrived. */
void pat__server_clock_set(pat__server_clock *clock, int64_t server_ms);

/* A Unix time in ms that is a little before the server's, or 0 if the caller should ask the server.
 * One caller is told so early, so that the others need not be. */
int64_t pat__server_clock_estimate(pat__server_clock *clock);

#endif
