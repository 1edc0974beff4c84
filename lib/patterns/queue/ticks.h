/* When schedules fire. The server stores each schedule's next tick and tells when it is due. A
 * worker then works out the tick after it, since only C knows the process's zone, and tick.lua lets
 * exactly one worker store that and add the job. */
#ifndef PAT__QUEUE_TICKS_H
#define PAT__QUEUE_TICKS_H

#include "patterns/queue/internal.h"
#include "patterns/schedule.h"

/* A schedule without its name and payload. The stored form has these members in this order: seven
 * bytes for each time, big-endian; a byte for the priority; a byte for zone.local; two bytes for
 * zone.offset_minutes plus 1440; and the expression.
 *
 * Times are Unix ms. All but next_ms are there for a clock that steps back, as after it was fast:
 * ticks that were passed over may then fire, and those that have fired may not. Say that the clock
 * of an hourly schedule jumps from 00:30 to 06:30. The tick of 01:00 fires and becomes gap_from_ms,
 * and 06:30 becomes since_ms. 07:00 fires. If the clock is now set back to 01:00, the fired span is
 * from 06:30 to 08:00, so the ticks to come are 02:00 to 06:00, and then 08:00. */
typedef struct {
    int64_t next_ms;                    /* 0 until a worker has worked it out. */
    int64_t since_ms;                   /* Every tick between this and next_ms has fired. */
    int64_t gap_from_ms;                /* None between this and since_ms has. */
    int64_t fired_from_ms, fired_to_ms; /* Those between these fired before the clock stepped. */
    int priority;
    pat_zone zone;
    char cron[PAT_MAX_CRON + 1];
} pat__schedule_header;

enum {
    PAT__HEADER_TIMES_SIZE = 5 * 7,
    PAT__HEADER_CRON_AT = PAT__HEADER_TIMES_SIZE + 4,
    PAT__MAX_HEADER_SIZE = PAT__HEADER_CRON_AT + PAT_MAX_CRON
};

/* to must have room for PAT__MAX_HEADER_SIZE bytes. Returns what it wrote. */
pat_str pat__write_schedule_header(char *to, const pat__schedule_header *header);

/* Reads the stored header of the schedule name, and sets a next_ms that is missing. Returns false
 * after failing the operation. */
bool pat__read_schedule_header(pat__op *op, pat_str name, pat_str bytes,
                               pat__schedule_header *header);

/* Adds a call of list_schedules.lua. */
void pat__ask_for_schedules(pat__op *op, bool only_due, int64_t offset, size_t count);

/* Its reply. */
typedef struct {
    int64_t now_ms, total;
    const redisReply *strings; /* Each schedule's name, header and payload. */
    size_t count, bytes;
} pat__schedule_page;

/* Returns false after failing the operation. */
bool pat__read_schedule_page(pat__op *op, const redisReply *reply, pat__schedule_page *page);

/* The start of an operation that fires ticks. */
typedef struct {
    pat__op op;
    pat__step_fn *after_ticks; /* It gets the reply of tick.lua. */
} pat__ticking_op;

/* Begins the steps that fire some of the ticks that are due. */
void pat__fire_ticks(pat__ticking_op *self, pat__step_fn *after_ticks);

#endif
