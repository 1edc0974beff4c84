/* The calendar against the C library's. */
#include "core/calendar.h"
#include "core/clock.h"
#include "support/test.h"

#include <time.h>

static const char *const formats[] = {[PAT_HOURLY] = "@%Y-%m-%dT%H",
                                      [PAT_DAILY] = "@%Y-%m-%d",
                                      [PAT_WEEKLY] = "@%G-W%V",
                                      [PAT_MONTHLY] = "@%Y-%m"};

static const char *label_of(const pat__calendar *calendar, int64_t period) {
    static char label[sizeof(pat__period_text) + 1];
    pat__period_text text;
    *pat__join(label, PAT__PARTS(pat__period_label(calendar, period, &text))) = '\0';
    return label;
}

static void expect_label(const pat__calendar *calendar, int64_t unix_ms, const char *wanted) {
    EXPECT_STR(pat_cstr(label_of(calendar, pat__period_at(calendar, unix_ms))), pat_cstr(wanted));
}

/* The period of an instant has the C library's name for it, and lies around it. */
static void expect_agreement(const pat__calendar *calendar, int64_t unix_ms, const char *suffix) {
    const time_t seconds = (time_t)(unix_ms / 1000 + (int64_t)calendar->zone.offset_minutes * 60);
    struct tm fields;
    EXPECT(calendar->zone.local ? localtime_r(&seconds, &fields) : gmtime_r(&seconds, &fields));
    char wanted[64];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    const size_t length = strftime(wanted, sizeof wanted, formats[calendar->period], &fields);
#pragma GCC diagnostic pop
    memcpy(wanted + length, suffix, strlen(suffix) + 1);
    expect_label(calendar, unix_ms, wanted);

    const int64_t period = pat__period_at(calendar, unix_ms),
                  start_ms = pat__period_start_ms(calendar, period);
    EXPECT_BETWEEN(unix_ms, start_ms, pat__period_start_ms(calendar, period + 1) - 1);
    EXPECT_INT(pat__period_at(calendar, start_ms), period);
    EXPECT(pat__period_at(calendar, start_ms - 1) < period);
}

static const struct {
    int minutes;
    const char *suffix;
} offsets[] = {{0, ""}, {330, "+0530"}, {-210, "-0330"}, {1080, "+1800"}, {-1080, "-1800"}};

TEST(every_day_until_the_last_agrees_with_gmtime, .rows = COUNT_OF(offsets)) {
    for (pat_period kind = PAT_HOURLY; kind <= PAT_MONTHLY; kind++) {
        const pat__calendar calendar = {.period = kind,
                                        .zone.offset_minutes = offsets[row].minutes};
        for (int64_t ms = 0; ms <= PAT__LAST_MS; ms += DAY_MS - 7 * MINUTE_MS - 1)
            expect_agreement(&calendar, ms, offsets[row].suffix);
    }
}

/* Spelt out, so that the test needs no time zone database. */
static const char *const zones[] = {
    "CET-1CEST,M3.5.0,M10.5.0/3",           "EST5EDT,M3.2.0,M11.1.0",
    "CST5CDT,M3.2.0/0,M11.1.0/1",           /* Skips midnight, and has it twice. */
    "<-03>3<-02>,M10.3.0/0,M2.3.0/0",       /* Goes back from midnight. */
    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", /* By half an hour. */
};

static pat__calendar local_calendar(const char *zone, pat_period kind) {
    const pat__calendar calendar = {.period = kind, .zone.local = true};
    EXPECT_INT(setenv("TZ", zone, 1), 0);
    EXPECT(pat__calendar_check(&calendar, NULL));
    return calendar;
}

TEST(summer_time_agrees_with_localtime, .rows = COUNT_OF(zones)) {
    for (pat_period kind = PAT_HOURLY; kind <= PAT_MONTHLY; kind++) {
        const pat__calendar calendar = local_calendar(zones[row], kind);
        for (int64_t ms = NEW_YEAR_MS; ms < NEW_YEAR_MS + 366 * DAY_MS; ms += 29 * MINUTE_MS)
            expect_agreement(&calendar, ms, "-local");
    }
}

static int64_t length_at(const pat__calendar *calendar, int64_t unix_ms) {
    const int64_t period = pat__period_at(calendar, unix_ms);
    return pat__period_start_ms(calendar, period + 1) - pat__period_start_ms(calendar, period);
}

TEST(a_local_day_may_have_23_or_25_hours) {
    const pat__calendar days = local_calendar(zones[0], PAT_DAILY);
    EXPECT_INT(length_at(&days, NEW_YEAR_MS + 90 * DAY_MS), 23 * HOUR_MS);  /* 31 March */
    EXPECT_INT(length_at(&days, NEW_YEAR_MS + 300 * DAY_MS), 25 * HOUR_MS); /* 27 October */
}

TEST(a_week_belongs_to_the_year_of_its_thursday) {
    const pat__calendar weeks = {.period = PAT_WEEKLY};
    const int64_t first_of_2027_ms = INT64_C(1798761600000);
    expect_label(&weeks, first_of_2027_ms, "@2026-W53");
    expect_label(&weeks, first_of_2027_ms + 3 * DAY_MS - 1, "@2026-W53");
    expect_label(&weeks, first_of_2027_ms + 3 * DAY_MS, "@2027-W01");
    expect_label(&weeks, NEW_YEAR_MS + 364 * DAY_MS, "@2025-W01"); /* 30 December 2024 */
}

TEST(a_range_may_reach_back_before_1970) {
    const pat__calendar months = {.period = PAT_MONTHLY}, hours = {.period = PAT_HOURLY};
    EXPECT_STR(pat_cstr(label_of(&months, -13)), S("@1968-12"));
    EXPECT_STR(pat_cstr(label_of(&hours, -1)), S("@1969-12-31T23"));
    EXPECT_INT(pat__period_start_ms(&months, -1), -31 * DAY_MS);
}

TEST(all_time_is_one_period_without_a_label_or_an_end) {
    pat__calendar calendar = {0};
    EXPECT(pat__calendar_keep(&calendar, 0, NULL));
    expect_label(&calendar, NEW_YEAR_MS, "");
    EXPECT_INT(pat__period_expiry_ms(&calendar, 0), 0);
    EXPECT(!pat__calendar_keep(&calendar, 3, NULL));
}

TEST(a_period_outlives_the_time_that_it_is_kept) {
    pat__calendar days = {.period = PAT_DAILY};
    const int64_t day = pat__period_at(&days, NEW_YEAR_MS);
    EXPECT(pat__calendar_keep(&days, 0, NULL));
    EXPECT_INT(pat__period_expiry_ms(&days, day), NEW_YEAR_MS + 40 * DAY_MS + 10 * MINUTE_MS);
    EXPECT(pat__calendar_keep(&days, PAT_OFF, NULL));
    EXPECT_INT(pat__period_expiry_ms(&days, day), 0);
    EXPECT(!pat__calendar_keep(&days, -2, NULL));
}

static const struct {
    pat__calendar calendar;
    const char *words;
} bad[] = {
    {{.period = (pat_period)5}, "period"},
    {{.period = PAT_DAILY, .zone.offset_minutes = 1081}, "offset_minutes"},
    {{.period = PAT_DAILY, .zone = {60, true}}, "choose one"},
    {{.period = PAT_DAILY, .pinned_ms = -1}, "pinned_ms"},
    {{.pinned_ms = 1}, "needs a period"},
};

TEST(bad_options_are_named, .rows = COUNT_OF(bad)) {
    pat_error err = {0};
    EXPECT(!pat__calendar_check(&bad[row].calendar, &err));
    EXPECT_OUTCOME(err, PAT_EINVAL);
    EXPECT_MENTIONS(err, bad[row].words);
}
