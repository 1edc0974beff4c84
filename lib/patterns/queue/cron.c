/* Finds the next tick. The search runs in wall time, which is what the zone's clocks show, counted
 * as if that were UTC. Only its start and its result are converted. */
#include "patterns/queue/cron.h"

#include "core/calendar.h"
#include "core/clock.h"
#include "core/handle.h"
#include "core/number.h"

enum { MINUTE_S = 60, HOUR_S = 60 * MINUTE_S, DAY_S = 24 * HOUR_S };
enum { THURSDAY = 4 }; /* The first day of 1970. */

static int64_t floor_mod(int64_t a, int64_t b) {
    return a - pat__floor_div(a, b) * b;
}

static bool matches(const pat__cron *cron, pat__cron_field field, int64_t value) {
    return cron->fields[field].values >> value & 1;
}

static bool day_matches(const pat__cron *cron, int64_t day_of_month, int64_t day_of_week) {
    const bool by_month = matches(cron, PAT__CRON_DAY, day_of_month),
               by_week = matches(cron, PAT__CRON_WEEKDAY, day_of_week);
    if (cron->fields[PAT__CRON_DAY].restricted && cron->fields[PAT__CRON_WEEKDAY].restricted)
        return by_month || by_week;
    return by_month && by_week;
}

static int64_t first_day_of(int64_t month) {
    return pat__period_wall_start_s(PAT_MONTHLY, month) / DAY_S;
}

/* The first matching day from this one on, both counted from 1970. The parser has made sure that
 * there is one. It is at most eight years away: 2100 has no 29 February. */
static int64_t next_day(const pat__cron *cron, int64_t from) {
    static const pat__calendar months = {.period = PAT_MONTHLY};
    for (int64_t month = pat__period_at(&months, from * DAY_S * 1000);; month++) {
        if (!matches(cron, PAT__CRON_MONTH, floor_mod(month, 12) + 1))
            continue;
        const int64_t first = first_day_of(month), end = first_day_of(month + 1);
        for (int64_t day = pat__max(from, first); day < end; day++)
            if (day_matches(cron, day - first + 1, floor_mod(day + THURSDAY, 7)))
                return day;
    }
}

/* Returns wall_s if the field matches it. Otherwise moves to the field's next value, or to where it
 * starts again from 0. The field has `count` values of unit_s each. */
static int64_t skip_to_match(const pat__cron *cron, pat__cron_field field, int64_t unit_s,
                             int64_t count, int64_t wall_s) {
    const int64_t units = pat__floor_div(wall_s, unit_s), value = floor_mod(units, count);
    const uint64_t ahead = cron->fields[field].values >> value;
    const int64_t skipped = ahead ? __builtin_ctzll(ahead) : count - value;
    return pat__max(wall_s, (units + skipped) * unit_s);
}

/* The first matching wall time from this one on. A field that moves may carry into a larger one, so
 * this repeats until none moves. */
static int64_t next_wall_s(const pat__cron *cron, int64_t wall_s) {
    for (;;) {
        const int64_t from_s = wall_s;
        wall_s = pat__max(wall_s, next_day(cron, pat__floor_div(wall_s, DAY_S)) * DAY_S);
        wall_s = skip_to_match(cron, PAT__CRON_HOUR, HOUR_S, 24, wall_s);
        wall_s = skip_to_match(cron, PAT__CRON_MINUTE, MINUTE_S, 60, wall_s);
        wall_s = skip_to_match(cron, PAT__CRON_SECOND, 1, 60, wall_s);
        if (wall_s == from_s)
            return wall_s;
    }
}

/* A time fires when the clocks first reach or pass it. So the times in a gap fire together at its
 * end, and nothing fires while the clocks repeat an hour. */
static int64_t next_tick_s(const pat__cron *cron, const pat_zone *zone, int64_t after_s) {
    int64_t wall_s = pat__zone_latest_wall_s(zone, after_s), tick_s;
    /* This repeats only under a TZ whose clocks change twice within two days, which the calendar's
     * conversions do not expect. */
    do {
        wall_s = next_wall_s(cron, wall_s + 1);
        tick_s = pat__zone_reached_s(zone, wall_s);
    } while (tick_s <= after_s);
    return tick_s;
}

pat_status pat_cron_next(const char *cron, pat_zone zone, int64_t after_ms, int64_t *next_ms,
                         pat_error *err) {
    if (!next_ms) {
        pat__error(err, PAT_EINVAL, "next_ms is NULL");
        return PAT_EINVAL;
    }
    *next_ms = 0;
    pat__cron parsed;
    if (!pat__cron_parse(cron, &parsed, err) ||
        !pat__calendar_check(&(pat__calendar){.zone = zone}, err) ||
        !pat__option_range("after_ms", after_ms, 0, PAT__LAST_MS, err))
        return PAT_EINVAL;
    *next_ms = next_tick_s(&parsed, &zone, after_ms / 1000) * 1000;
    pat__error_clear(err);
    return PAT_OK;
}
