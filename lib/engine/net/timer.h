/* Deadlines in a pairing heap: setting one allocates nothing, so it cannot fail, and one libuv
 * timer serves them all. */
#ifndef PAT__ALARM_H
#define PAT__ALARM_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is not set. */
typedef struct pat__alarm {
    int64_t at_ms;
    void (*ring)(struct pat__alarm *alarm); /* NULL only makes the engine take a turn. */
    struct pat__alarm *child, *sibling;
    struct pat__alarm **place; /* The pointer that leads here. */
} pat__alarm;

typedef struct {
    pat__alarm *first;
} pat__alarms;

void pat__alarm_set(pat__alarms *alarms, pat__alarm *alarm, int64_t at_ms,
                    void (*ring)(pat__alarm *));
void pat__alarm_stop(pat__alarm *alarm);

static inline bool pat__alarm_is_set(const pat__alarm *alarm) {
    return alarm->place;
}

#endif
