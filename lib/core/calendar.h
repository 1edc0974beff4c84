/* Hours, days, ISO weeks and months, numbered consecutively. Choosing the period is the one thing
 * for which the caller's clock is used rather than the server's. */
#ifndef PAT__CALENDAR_H
#define PAT__CALENDAR_H

#include "core/op.h"

/* Part of a handle. */
typedef struct {
    pat_period period;
    pat_zone zone;
    pat_clock clock;
    int64_t pinned_ms; /* 0 follows the clock. */
    int64_t kept;      /* See pat__calendar_keep(). 0 keeps for ever. */
} pat__calendar;

/* Checks those four options. */
bool pat__calendar_check(const pat__calendar *calendar, pat_error *err);

typedef struct {
    int64_t now_ms;
    int64_t current; /* The period of now_ms. 0 for PAT_ALL_TIME, like the next. */
    int64_t chosen;  /* The pinned period, else the current one. */
} pat__period_time;

/* Reads the clock. Returns false after failing the operation. */
bool pat__calendar_read(pat__op *op, const pat__calendar *calendar, pat__period_time *moment);

int64_t pat__period_at(const pat__calendar *calendar, int64_t unix_ms);
int64_t pat__period_start_ms(const pat__calendar *calendar, int64_t period);

/* What the zone's clocks show at the start of a period, counted as if that were UTC. */
int64_t pat__period_wall_start_s(pat_period kind, int64_t period);

/* From a Unix time to what the zone's clocks show, and back. A time that they show twice is the
 * first, and one that they skip is later by as much as they skip. */
int64_t pat__zone_wall_s(const pat_zone *zone, int64_t unix_s);
int64_t pat__zone_unix_s(const pat_zone *zone, int64_t wall_s);

/* The first Unix time at which the zone's clocks show wall_s or later. For a time that they skip,
 * that is the end of the gap. */
int64_t pat__zone_reached_s(const pat_zone *zone, int64_t wall_s);

/* The latest time that the zone's clocks have shown up to unix_s. It stands still while they repeat
 * an hour. */
int64_t pat__zone_latest_wall_s(const pat_zone *zone, int64_t unix_s);

typedef struct {
    char text[40];
} pat__period_text;

/* What a key says of its period, without a colon or a brace: nothing for PAT_ALL_TIME, else such as
 * "@2026-12-25T09", "@2026-12-25", "@2026-W53" or "@2026-12", then "+0530" or "-local" unless UTC.
 */
pat_str pat__period_label(const pat__calendar *calendar, int64_t period, pat__period_text *text);

/* The expiry of a key that ends at at_ms, or never if that is 0, as core/includes/expiry.lua takes
 * it: a Unix time in ms, a negated duration in ms, or 0. It is a duration under a pat_clock, whose
 * time may be far from the server's. */
int64_t pat__expiry(const pat__calendar *calendar, const pat__period_time *moment, int64_t at_ms);

/* Adds that as an argument. */
void pat__arg_expiry(pat__op *op, const pat__calendar *calendar, const pat__period_time *moment,
                     int64_t at_ms);

/* Adds a pat__expiry() that only a new key may get: see core/includes/expiry_if_new.lua. */
void pat__arg_expiry_if_new(pat__op *op, int64_t expiry);

/* The rest is for patterns that keep a number of periods, the current one included. */

/* Checks the option keep_periods (default 40, PAT_OFF for ever) and sets calendar->kept. */
bool pat__calendar_keep(pat__calendar *calendar, int64_t keep_periods, pat_error *err);

/* Reads the clock for an operation on the last `periods` periods up to moment->chosen: 1 for most.
 * Fails it with PAT_EINVAL, and returns false, unless all of them are still kept. */
bool pat__calendar_read_kept(pat__op *op, const pat__calendar *calendar, int64_t periods,
                             pat__period_time *moment);

/* When a period's keys end, for pat__expiry(), or 0 for never. It is a little after the period
 * stops being kept, so that a caller whose clock is behind does not read an expired key as 0. */
int64_t pat__period_expiry_ms(const pat__calendar *calendar, int64_t period);

#endif
