/* schedule - jobs that a queue adds at the ticks of a cron expression.
 *
 * The queue's workers fire the ticks, by the server's clock, so no scheduler process is needed.
 * Each tick yields one job, whose id is the schedule's name, an @, and the tick in Unix ms. Ticks
 * that are missed while no worker runs yield one job together, with the id of the first. */
#ifndef PATTERNS_SCHEDULE_H
#define PATTERNS_SCHEDULE_H

#include "queue.h"

PAT_BEGIN_DECLS

/* The most bytes in a cron expression, and in a schedule's name. */
#define PAT_MAX_CRON 1024
#define PAT_MAX_SCHEDULE_NAME 112

/* How a schedule fires. */
typedef struct {
    pat_zone zone; /* Of the expression. Default UTC. With local, it is the workers' zone. */
    int priority;  /* Of its jobs, from 0 to 255. */
    uint64_t reserved[8];
} pat_schedule_options;

/* A schedule as it is stored. */
typedef struct {
    pat_str name, payload;
    const char *cron; /* In lower case, with single spaces. */
    pat_zone zone;
    int priority;
    int64_t next_ms; /* The Unix time of its next tick. In the past while no worker runs. */
    uint64_t reserved[8];
} pat_schedule;

/* A page of schedules. Free it with pat_schedules_clear(). */
typedef struct {
    const pat_schedule *schedules;
    size_t count;
    int64_t total; /* How many the queue has. */
    uint64_t reserved[4];
} pat_schedules;

/* Frees what schedules owns and zeroes it. Safe on a zeroed result and on NULL. */
void pat_schedules_clear(pat_schedules *schedules);

/* Declares a schedule, in place of any with that name; options may be NULL. Every host may do so
 * each time it starts: with the same expression and zone no tick is lost or repeated. With others,
 * the first tick is the next from now. A bad expression is PAT_EINVAL: see pat_cron_next(). */
PAT_MUST_USE pat_op pat_queue_schedule(const pat_queue *queue, pat_str name, const char *cron,
                                       pat_str payload, const pat_schedule_options *options);

/* Removes a schedule. The jobs that it has added stay. */
PAT_MUST_USE pat_op pat_queue_unschedule(const pat_queue *queue, pat_str name, bool *found);

/* Lists up to count schedules after skipping offset: first any that no worker has seen yet, and
 * then by their next ticks. It stops early at 16 MB. */
PAT_MUST_USE pat_op pat_queue_list_schedules(const pat_queue *queue, int64_t offset, size_t count,
                                             pat_schedules *out);

/* Sets *next_ms to the first tick of cron, in zone, that is later than after_ms. Both are Unix
 * times. It does no I/O. Returns PAT_EINVAL, and sets *next_ms to 0, for an expression that is
 * malformed or can never fire; the message names the field. */
PAT_MUST_USE pat_status pat_cron_next(const char *cron, pat_zone zone, int64_t after_ms,
                                      int64_t *next_ms, pat_error *err);

PAT_END_DECLS
#endif
