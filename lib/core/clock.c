#include "core/clock.h"

#include <time.h>

static int64_t read_us(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t pat__monotonic_us(void) {
    return read_us(CLOCK_MONOTONIC) + 1000;
}

int64_t pat__unix_ms(void) {
    return read_us(CLOCK_REALTIME) / 1000;
}
