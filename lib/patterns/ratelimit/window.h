/* Fixed windows that the caller's clock chooses: those with a period, an anchor or a key_template.
 * The key names the window, so the scripts need no calendar, and checks fuse whatever their anchor.
 */
#ifndef PAT__RATELIMIT_WINDOW_H
#define PAT__RATELIMIT_WINDOW_H

#include "core/key_template.h"
#include "patterns/ratelimit.h"

/* Where a limiter's fixed windows lie. */
typedef struct {
    pat__calendar calendar; /* Only its period and zone are set. */
    int64_t length_ms;      /* With a period, the longest on a clock without summer time. */
    int64_t anchor_ms;
    /* With a period: that of the anchor, and how far into it the anchor is on the zone's clocks. */
    int64_t anchor_period, shift_ms;
} pat__windows;

typedef struct {
    int64_t start_ms, end_ms;
    int64_t number; /* The period in which it begins, or else its start divided by its length. */
} pat__window;

/* Checks window_ms, period, zone and anchor_ms. Returns false after setting err. */
bool pat__windows_parse(pat__windows *out, const pat_ratelimit_options *options, pat_error *err);

static inline bool pat__has_period(const pat__windows *windows) {
    return windows->calendar.period != PAT_ALL_TIME;
}

/* Whether the windows lie elsewhere than at multiples of window_ms. */
static inline bool pat__are_dated(const pat__windows *windows) {
    return pat__has_period(windows) || windows->anchor_ms != 0;
}

pat__window pat__window_at(const pat__windows *windows, int64_t now_ms);

/* A time that no window outlasts. */
int64_t pat__longest_window_ms(const pat__windows *windows);

/* What a key_template's placeholders stand for in a window. */
pat__template_values pat__window_values(const pat__windows *windows, const pat__window *window,
                                        pat_str subject);

#endif
