/* Timers, kept in a pairing heap. Starting one allocates nothing, so it cannot fail, and one libuv
 * timer serves them all. */
#ifndef PAT__TIMER_H
#define PAT__TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed timer is stopped. */
typedef struct pat__timer {
    int64_t at_ms;
    void (*callback)(struct pat__timer *timer); /* NULL only makes the engine take a turn. */
    struct pat__timer *child, *sibling;
    /* The pointer in the heap that points here; NULL while it is stopped. */
    struct pat__timer **place;
} pat__timer;

typedef struct {
    pat__timer *first;
} pat__timers;

void pat__timer_start(pat__timers *timers, pat__timer *timer, int64_t at_ms,
                      void (*callback)(pat__timer *));
void pat__timer_stop(pat__timer *timer);

static inline bool pat__timer_is_active(const pat__timer *timer) {
    return timer->place;
}

#endif
