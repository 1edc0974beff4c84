#include "patterns/ratelimit/window.h"

#include "core/clock.h"
#include "core/number.h"

enum { SECOND_MS = 1000, HOUR_MS = 3600000, DAY_MS = 86400000, MAX_CLOCK_CHANGE_MS = 2 * HOUR_MS };

/* Returns NULL, or which options do not go together. */
static const char *conflict_in(const pat_ratelimit_options *options) {
    const bool has_period = options->period != PAT_ALL_TIME;
    if (has_period && options->window_ms != 0)
        return "period and window_ms both give the window; set only one";
    if (has_period && options->algorithm != PAT_FIXED_WINDOW)
        return "with a period, algorithm must be PAT_FIXED_WINDOW";
    if (options->anchor_ms != 0 && options->algorithm != PAT_FIXED_WINDOW)
        return "with anchor_ms, algorithm must be PAT_FIXED_WINDOW";
    if (!has_period && (options->zone.local || options->zone.offset_minutes != 0))
        return "zone needs a period; to shift a window_ms, set anchor_ms";
    return NULL;
}

static int64_t period_wall_start_ms(const pat__windows *windows, int64_t period) {
    return pat__period_wall_start_s(windows->calendar.period, period) * SECOND_MS;
}

bool pat__windows_parse(pat__windows *out, const pat_ratelimit_options *options, pat_error *err) {
    static const int64_t lengths_ms[] = {[PAT_HOURLY] = HOUR_MS,
                                         [PAT_DAILY] = DAY_MS,
                                         [PAT_WEEKLY] = INT64_C(7) * DAY_MS,
                                         [PAT_MONTHLY] = INT64_C(31) * DAY_MS};
    *out = (pat__windows){.calendar = {.period = options->period, .zone = options->zone},
                          .length_ms = options->window_ms,
                          .anchor_ms = options->anchor_ms};
    if (!pat__calendar_check(&out->calendar, err) ||
        !pat__option_range("anchor_ms", options->anchor_ms, 0, PAT__LAST_MS, err))
        return false;
    const char *const conflict = conflict_in(options);
    if (conflict)
        return pat__error(err, PAT_EINVAL, "%s", conflict);
    if (!pat__has_period(out))
        return pat__option_range("window_ms", options->window_ms, 1, PAT_MAX_DURATION_MS, err);
    out->length_ms = lengths_ms[options->period];
    if (out->anchor_ms != 0) {
        const int64_t wall_s = pat__zone_wall_s(&options->zone, out->anchor_ms / SECOND_MS);
        out->anchor_period = pat__period_at(&out->calendar, out->anchor_ms);
        out->shift_ms = wall_s * SECOND_MS + out->anchor_ms % SECOND_MS -
                        period_wall_start_ms(out, out->anchor_period);
    }
    return true;
}

/* What the zone's clocks show when a period's window begins. A month that lacks the anchor's day
 * takes its last. */
static int64_t wall_start_ms(const pat__windows *windows, int64_t period) {
    const int64_t shifted_ms = period_wall_start_ms(windows, period) + windows->shift_ms;
    const int64_t next_ms = period_wall_start_ms(windows, period + 1);
    return shifted_ms < next_ms ? shifted_ms : next_ms - DAY_MS + windows->shift_ms % DAY_MS;
}

static int64_t start_ms(const pat__windows *windows, int64_t period) {
    if (windows->anchor_ms != 0 && period == windows->anchor_period)
        return windows->anchor_ms; /* Even if the clocks showed its time once before. */
    const int64_t wall_s = pat__floor_div(wall_start_ms(windows, period), SECOND_MS);
    return pat__zone_unix_s(&windows->calendar.zone, wall_s) * SECOND_MS +
           windows->shift_ms % SECOND_MS;
}

pat__window pat__window_at(const pat__windows *windows, int64_t now_ms) {
    if (!pat__has_period(windows)) {
        const int64_t length_ms = windows->length_ms, shift_ms = windows->anchor_ms % length_ms;
        const int64_t number = pat__floor_div(now_ms - shift_ms, length_ms);
        const int64_t from_ms = number * length_ms + shift_ms;
        return (pat__window){from_ms, from_ms + length_ms, number};
    }
    const int64_t period = pat__period_at(&windows->calendar, now_ms);
    pat__window window = {start_ms(windows, period), start_ms(windows, period + 1), period};
    while (now_ms < window.start_ms)
        window =
            (pat__window){start_ms(windows, window.number - 1), window.start_ms, window.number - 1};
    while (now_ms >= window.end_ms) /* The clocks have gone back into an earlier period. */
        window =
            (pat__window){window.end_ms, start_ms(windows, window.number + 2), window.number + 1};
    return window;
}

int64_t pat__longest_window_ms(const pat__windows *windows) {
    return windows->length_ms + (windows->calendar.zone.local ? MAX_CLOCK_CHANGE_MS : 0);
}

pat__template_values pat__window_values(const pat__windows *windows, const pat__window *window,
                                        pat_str subject) {
    pat__template_values values = {.subject = subject,
                                   .window = window->number,
                                   .start_s = pat__floor_div(window->start_ms, SECOND_MS)};
    if (pat__has_period(windows))
        values.offset_s =
            pat__floor_div(wall_start_ms(windows, window->number), SECOND_MS) - values.start_s;
    return values;
}
