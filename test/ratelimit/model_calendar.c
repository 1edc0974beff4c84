/* The model's windows. A wall time is what the zone's clocks show, counted as if that were UTC. */
#include "model.h"

#include <time.h>

enum { QUARTER_S = 900, HOUR_S = 3600, DAY_S = 86400 };

static time_t wall_at(const pat_zone *zone, time_t unix_s) {
    struct tm fields;
    return zone->local ? timegm(localtime_r(&unix_s, &fields))
                       : unix_s + (time_t)zone->offset_minutes * 60;
}

/* When the clocks first show a time, or would have if they had not skipped it. */
static time_t first_showing(const pat_zone *zone, time_t wall) {
    for (time_t back = 0;; back += HOUR_S)
        for (time_t at = wall - back - DAY_S; at < wall + DAY_S; at += QUARTER_S)
            if (wall_at(zone, at) == wall - back)
                return at + back;
}

/* The wall time at which a window begins, so many periods from the one that holds near. */
static time_t wall_start(pat_period period, time_t anchor, time_t near, int periods) {
    if (period != PAT_MONTHLY) {
        const time_t length = period == PAT_HOURLY  ? HOUR_S
                              : period == PAT_DAILY ? DAY_S
                                                    : 7 * DAY_S;
        return anchor + ((near - anchor) / length + periods) * length;
    }
    struct tm start, month;
    gmtime_r(&anchor, &start);
    gmtime_r(&near, &month);
    month.tm_mon += periods + 1;
    month.tm_mday = 0; /* timegm() makes this the last day of the month before. */
    timegm(&month);
    start.tm_year = month.tm_year;
    start.tm_mon = month.tm_mon;
    start.tm_mday = start.tm_mday < month.tm_mday ? start.tm_mday : month.tm_mday;
    return timegm(&start);
}

model_window model_window_at(const pat_ratelimit_options *rule, int64_t now) {
    if (!rule->period) {
        const int64_t length = rule->window_ms;
        const int64_t start = now - ((now - rule->anchor_ms) % length + length) % length;
        return (model_window){start, start + length};
    }
    const time_t monday_the_first = 1704067200;
    const time_t anchor =
        rule->anchor_ms ? wall_at(&rule->zone, (time_t)(rule->anchor_ms / 1000)) : monday_the_first;
    const time_t near = wall_at(&rule->zone, (time_t)(now / 1000));
    model_window window = {INT64_MIN, INT64_MAX};
    for (int periods = -3; periods <= 3; periods++) {
        const time_t wall = wall_start(rule->period, anchor, near, periods);
        const int64_t edge =
            rule->anchor_ms && wall == anchor
                ? rule->anchor_ms
                : (int64_t)first_showing(&rule->zone, wall) * 1000 + rule->anchor_ms % 1000;
        if (edge <= now && edge > window.start_ms)
            window.start_ms = edge;
        if (edge > now && edge < window.end_ms)
            window.end_ms = edge;
    }
    return window;
}
