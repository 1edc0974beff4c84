#include "core/calendar.h"

#include "core/clock.h"
#include "core/number.h"

#include <inttypes.h>
#include <time.h>

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, MAX_OFFSET_MINUTES = 18 * 60 };
enum { DAYS_FROM_MONDAY = 3 }; /* 1970 began on a Thursday. */
enum { DEFAULT_KEPT = 40, MAX_KEPT = 100000, CLOCK_SKEW_MS = 10 * 60 * 1000 };

bool pat__calendar_check(const pat__calendar *calendar, pat_error *err) {
    const pat_zone *const zone = &calendar->zone;
    if (!pat__option_range("period", calendar->period, PAT_ALL_TIME, PAT_MONTHLY, err) ||
        !pat__option_range("zone.offset_minutes", zone->offset_minutes, -MAX_OFFSET_MINUTES,
                           MAX_OFFSET_MINUTES, err) ||
        !pat__option_range("pinned_ms", calendar->pinned_ms, 0, PAT__LAST_MS, err))
        return false;
    if (zone->local && zone->offset_minutes != 0)
        return pat__error(err, PAT_EINVAL, "zone has both local and offset_minutes; choose one");
    if (calendar->pinned_ms != 0 && calendar->period == PAT_ALL_TIME)
        return pat__error(err, PAT_EINVAL, "pinned_ms needs a period");
    if (zone->local)
        tzset(); /* localtime_r() need not look at TZ again. */
    return true;
}

bool pat__calendar_read(pat__op *op, const pat__calendar *calendar, pat__period_time *moment) {
    *moment = (pat__period_time){0};
    if (!calendar->clock.now_ms)
        moment->now_ms = pat__unix_ms();
    else if (!pat__check_clock(op, &calendar->clock, &moment->now_ms))
        return false;
    moment->current = pat__period_at(calendar, moment->now_ms);
    moment->chosen =
        calendar->pinned_ms ? pat__period_at(calendar, calendar->pinned_ms) : moment->current;
    return true;
}

/* Below, a wall time is what the zone's clocks show, counted as if that were UTC. */
static int64_t offset_s(const pat_zone *zone, int64_t unix_s) {
    const time_t time = (time_t)unix_s;
    struct tm fields;
    return zone->local && localtime_r(&time, &fields) ? fields.tm_gmtoff
                                                      : (int64_t)zone->offset_minutes * 60;
}

/* The C library's own conversions take a global lock. */
static int64_t first_day_of(int64_t month) {
    const int64_t year = 1970 + pat__floor_div(month - 2, 12); /* Years that begin in March. */
    const int64_t from_march = month - 2 - (year - 1970) * 12;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * from_march + 2) / 5 - 719468;
}

static int64_t month_of(int64_t day) {
    const int64_t month = pat__floor_div(day * 4800, 146097) + 1; /* At most two too many. */
    return month - (first_day_of(month) > day) - (first_day_of(month - 1) > day);
}

int64_t pat__period_at(const pat__calendar *calendar, int64_t unix_ms) {
    if (calendar->period == PAT_ALL_TIME)
        return 0;
    const int64_t unix_s = pat__floor_div(unix_ms, 1000);
    const int64_t wall_s = pat__zone_wall_s(&calendar->zone, unix_s),
                  day = pat__floor_div(wall_s, DAY_S);
    switch (calendar->period) {
    case PAT_HOURLY:
        return pat__floor_div(wall_s, HOUR_S);
    case PAT_DAILY:
        return day;
    case PAT_WEEKLY:
        return pat__floor_div(day + DAYS_FROM_MONDAY, 7);
    default:
        return month_of(day);
    }
}

int64_t pat__period_wall_start_s(pat_period kind, int64_t period) {
    if (kind == PAT_HOURLY)
        return period * HOUR_S;
    return (kind == PAT_DAILY    ? period
            : kind == PAT_WEEKLY ? period * 7 - DAYS_FROM_MONDAY
                                 : first_day_of(period)) *
           DAY_S;
}

int64_t pat__zone_wall_s(const pat_zone *zone, int64_t unix_s) {
    return unix_s + offset_s(zone, unix_s);
}

int64_t pat__zone_unix_s(const pat_zone *zone, int64_t wall_s) {
    /* Around a change of the clocks there are two candidates: the first to show that time counts.
     */
    const int64_t one = wall_s - offset_s(zone, wall_s - DAY_S),
                  other = wall_s - offset_s(zone, wall_s + DAY_S);
    const int64_t early = pat__min(one, other);
    return pat__zone_wall_s(zone, early) >= wall_s ? early : pat__max(one, other);
}

/* When the clocks change, given a Unix time before that and one after. */
static int64_t change_between(const pat_zone *zone, int64_t before_s, int64_t after_s) {
    const int64_t old_offset_s = offset_s(zone, before_s);
    while (after_s - before_s > 1) {
        const int64_t middle_s = before_s + (after_s - before_s) / 2;
        if (offset_s(zone, middle_s) == old_offset_s)
            before_s = middle_s;
        else
            after_s = middle_s;
    }
    return after_s;
}

int64_t pat__zone_reached_s(const pat_zone *zone, int64_t wall_s) {
    const int64_t unix_s = pat__zone_unix_s(zone, wall_s),
                  gap_s = pat__zone_wall_s(zone, unix_s) - wall_s;
    return gap_s > 0 ? change_between(zone, unix_s - gap_s, unix_s) : unix_s;
}

int64_t pat__zone_latest_wall_s(const pat_zone *zone, int64_t unix_s) {
    const int64_t wall_s = pat__zone_wall_s(zone, unix_s), first_s = pat__zone_unix_s(zone, wall_s);
    return first_s < unix_s ? pat__zone_wall_s(zone, change_between(zone, first_s, unix_s) - 1)
                            : wall_s;
}

int64_t pat__period_start_ms(const pat__calendar *calendar, int64_t period) {
    const int64_t wall_s = pat__period_wall_start_s(calendar->period, period);
    return pat__zone_unix_s(&calendar->zone, wall_s) * 1000;
}

static char *put(char *to, const char *before, int64_t number, int width) {
    to = pat__join(to, PAT__PARTS(pat_cstr(before)));
    for (int i = width; i > 0; number /= 10)
        to[--i] = (char)('0' + number % 10);
    return to + width;
}

pat_str pat__period_label(const pat__calendar *calendar, int64_t period, pat__period_text *text) {
    const pat_period kind = calendar->period;
    if (kind == PAT_ALL_TIME)
        return PAT__LIT("");
    /* A week belongs to the year of its Thursday. */
    const int64_t wall_s = pat__period_wall_start_s(kind, period),
                  day = pat__floor_div(wall_s, DAY_S) + (kind == PAT_WEEKLY ? 3 : 0);
    const int64_t month = month_of(day), years = pat__floor_div(month, 12);
    char *to = put(text->text, "@", 1970 + years, 4);
    if (kind == PAT_WEEKLY)
        to = put(to, "-W", (day - first_day_of(years * 12)) / 7 + 1, 2);
    else
        to = put(to, "-", month - years * 12 + 1, 2);
    if (kind == PAT_DAILY || kind == PAT_HOURLY)
        to = put(to, "-", day - first_day_of(month) + 1, 2);
    if (kind == PAT_HOURLY)
        to = put(to, "T", (wall_s - day * DAY_S) / HOUR_S, 2);

    const int minutes = calendar->zone.offset_minutes, size = minutes < 0 ? -minutes : minutes;
    if (calendar->zone.local)
        to = put(to, "-local", 0, 0);
    else if (minutes != 0)
        to = put(to, minutes < 0 ? "-" : "+", size / 60 * 100 + size % 60, 4);
    return (pat_str){text->text, (size_t)(to - text->text)};
}

int64_t pat__expiry(const pat__calendar *calendar, const pat__period_time *moment, int64_t at_ms) {
    const bool relative = calendar->clock.now_ms && at_ms != 0;
    return relative ? -pat__max(at_ms - moment->now_ms, PAT__CLOCKED_TTL_MS) : at_ms;
}

void pat__arg_expiry(pat__op *op, const pat__calendar *calendar, const pat__period_time *moment,
                     int64_t at_ms) {
    pat__arg_int(op, pat__expiry(calendar, moment, at_ms));
}

void pat__arg_expiry_if_new(pat__op *op, int64_t expiry) {
    pat__digits digits;
    PAT__ARG(op, pat_cstr(expiry != 0 ? "+" : ""), pat__format_int(&digits, expiry));
}

bool pat__calendar_keep(pat__calendar *calendar, int64_t keep_periods, pat_error *err) {
    if (!pat__option_range("keep_periods", keep_periods, PAT_OFF, MAX_KEPT, err))
        return false;
    if (calendar->period == PAT_ALL_TIME)
        return keep_periods <= 0 || pat__error(err, PAT_EINVAL, "keep_periods needs a period");
    calendar->kept = pat__setting(keep_periods, DEFAULT_KEPT, 0);
    return true;
}

bool pat__calendar_read_kept(pat__op *op, const pat__calendar *calendar, int64_t periods,
                             pat__period_time *moment) {
    if (!pat__calendar_read(op, calendar, moment) ||
        !pat__check_range(op, "periods", periods, 1, PAT_MAX_BATCH))
        return false;
    if (calendar->period == PAT_ALL_TIME)
        return periods == 1 ||
               pat__op_fail(op, PAT_EINVAL,
                            "periods is %" PRId64 ", but the handle has no period: pass 1",
                            periods);
    const int64_t oldest = moment->chosen - periods + 1;
    if (calendar->kept == 0 || moment->current - oldest < calendar->kept)
        return true;
    pat__period_text text;
    const pat_str label = pat__skip(pat__period_label(calendar, oldest, &text), 1);
    return pat__op_fail(op, PAT_EINVAL,
                        "period %.*s is no longer kept: keep_periods is %" PRId64
                        ", the current one included",
                        (int)label.len, label.ptr, calendar->kept);
}

int64_t pat__period_expiry_ms(const pat__calendar *calendar, int64_t period) {
    if (calendar->kept == 0)
        return 0;
    return pat__period_start_ms(calendar, period + calendar->kept) + CLOCK_SKEW_MS;
}
