/* fake_clock - a pat_clock that a test moves by assignment: time.now_ms += 1000. */
#ifndef SUPPORT_FAKE_CLOCK_H
#define SUPPORT_FAKE_CLOCK_H

#include <patterns/core.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Monday 2024-01-01 00:00 UTC, where an hour, a day, a week and a month all begin. */
#define NEW_YEAR_MS INT64_C(1704067200000)

typedef struct {
    _Atomic int64_t now_ms;
} fake_clock;

static inline int64_t fake_clock_read(void *clock) {
    return ((const fake_clock *)clock)->now_ms;
}

/* Sets clock to start_ms and returns the value for a handle's options. */
static inline pat_clock fake_clock_start(fake_clock *clock, int64_t start_ms) {
    clock->now_ms = start_ms;
    return (pat_clock){fake_clock_read, clock};
}

#endif
