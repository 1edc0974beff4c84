/* Numbers to and from text: exact, and the same in every locale. */
#ifndef PAT__NUMBER_H
#define PAT__NUMBER_H

#include "patterns/core.h"

/* The largest integer up to which a double, and so Lua, is exact. */
#define PAT__MAX_EXACT ((INT64_C(1) << 53) - 1)

/* Room for any number that is formatted here. */
typedef struct {
    char text[32];
} pat__digits;

/* The results point into digits. */
pat_str pat__format_int(pat__digits *digits, int64_t value);
pat_str pat__format_double(pat__digits *digits, double value);

/* These accept the whole text or nothing. */
bool pat__parse_int(pat_str text, int64_t *value);
bool pat__parse_double(pat_str text, double *value);

static inline int64_t pat__min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t pat__max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline size_t pat__min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Division by a positive number that rounds down, also below zero. */
static inline int64_t pat__floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t pat__ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

#endif
