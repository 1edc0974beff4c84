/* What the files of this suite share. */
#ifndef TEST_CRON_H
#define TEST_CRON_H

#include "support/test.h"

#include <time.h>

/* Spelt out, so that the tests need no time zone database. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define NEW_YORK "EST5EDT,M3.2.0,M11.1.0"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"              /* Skips midnight, and has it twice. */
#define SAO_PAULO "<-03>3<-02>,M11.1.0/0,M2.3.0/0"       /* As in 2018: goes back from midnight. */
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0" /* By half an hour. */
#define APIA "<-10>10<+14>-14,J180/0,J300/0" /* Skips 29 June, as Apia did 30 December 2011. */

/* Makes tz the process's zone. */
static inline pat_zone local_zone(const char *tz) {
    EXPECT_INT(setenv("TZ", tz, 1), 0);
    tzset();
    return (pat_zone){.local = true};
}

/* The Unix time of "2024-03-31 03:00:00", in UTC unless an offset such as " +0200" follows. */
static inline int64_t ms_of(const char *time) {
    struct tm fields = {0};
    const char *const rest = strptime(time, "%Y-%m-%d %H:%M:%S", &fields);
    EXPECT(rest);
    const int64_t offset = strtol(rest, NULL, 10);
    return (int64_t)timegm(&fields) * 1000 - offset / 100 * HOUR_MS - offset % 100 * MINUTE_MS;
}

static inline int64_t next_tick(const char *cron, pat_zone zone, int64_t after_ms) {
    pat_error err = {.status = PAT_EPARTIAL, .message = "the outcome was not written"};
    int64_t next_ms = -1;
    const pat_status status = pat_cron_next(cron, zone, after_ms, &next_ms, &err);
    EXPECT_OUTCOME(err, PAT_OK);
    EXPECT_STATUS(status, PAT_OK);
    return next_ms;
}

#endif
