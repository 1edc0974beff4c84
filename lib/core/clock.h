/* This machine's clocks. */
#ifndef PAT__CLOCK_H
#define PAT__CLOCK_H

#include <stdint.h>

/* The latest Unix time that is accepted, in 2200. In microseconds it is still exact in Lua. */
#define PAT__LAST_MS INT64_C(7258118400000)

/* Under a caller's clock keys live at least this long, since that clock may stand still. */
#define PAT__CLOCKED_TTL_MS INT64_C(3600000)

/* Monotonic time. Always positive. */
int64_t pat__monotonic_us(void);

static inline int64_t pat__monotonic_ms(void) {
    return pat__monotonic_us() / 1000;
}

int64_t pat__unix_ms(void);

#endif
