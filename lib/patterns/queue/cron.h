/* Cron expressions: cron_parse.c splits one into fields, cron_field.c reads each, and cron.c finds
 * the ticks. */
#ifndef PAT__CRON_H
#define PAT__CRON_H

#include "patterns/schedule.h"

typedef enum {
    PAT__CRON_SECOND,
    PAT__CRON_MINUTE,
    PAT__CRON_HOUR,
    PAT__CRON_DAY,
    PAT__CRON_MONTH,
    PAT__CRON_WEEKDAY,
    PAT__CRON_FIELDS
} pat__cron_field;

typedef struct {
    uint64_t values; /* Bit n is set if n matches. January is 1, and Sunday is 0. */
    bool restricted; /* It was not written as a star. */
} pat__cron_set;

typedef struct {
    pat__cron_set fields[PAT__CRON_FIELDS];
} pat__cron;

/* Fails with PAT_EINVAL unless text, which may be NULL, is well formed and can fire. */
bool pat__cron_parse(const char *text, pat__cron *cron, pat_error *err);

/* Reads one field, or fails with PAT_EINVAL and a message that names it. */
bool pat__cron_parse_field(pat__cron_field field, pat_str text, pat__cron_set *set, pat_error *err);

/* Whether text is a number or a name that is meant as a day of the week, here or in Quartz. */
bool pat__cron_is_weekday(pat_str text);

typedef struct {
    char text[48];
} pat__cron_quoted;

/* A piece of an expression for a message: in quotes, cut if it is long, and with \xNN for each byte
 * that is not printable ASCII. */
pat__cron_quoted pat__cron_quote(pat_str text);

#endif
