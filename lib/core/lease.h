/* What the leases of locks, permits and jobs have in common. */
#ifndef PAT__CORE_LEASE_H
#define PAT__CORE_LEASE_H

#include "core/handle.h"

/* Checks a lease_ms option, and gives the length that it stands for. */
static inline bool pat__option_lease(int64_t option, int64_t *lease_ms, pat_error *err) {
    enum { BY_DEFAULT = 30000, SHORTEST = 10 };
    *lease_ms = pat__or_default(option, BY_DEFAULT);
    return pat__option_range("lease_ms", *lease_ms, SHORTEST, PAT_MAX_DURATION_MS, err);
}

/* Until when, on the monotonic clock, a lease that was asked for at asked_ms is safe. The server's
 * clock may run a hundredth faster, and both count whole milliseconds. */
static inline int64_t pat__lease_end_ms(int64_t lease_ms, int64_t asked_ms) {
    return asked_ms + lease_ms - lease_ms / 100 - 2;
}

#endif
