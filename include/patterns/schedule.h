/* schedule - cron expressions. */
#ifndef PATTERNS_SCHEDULE_H
#define PATTERNS_SCHEDULE_H

#include "queue.h"

PAT_BEGIN_DECLS

/* The most bytes in a cron expression. */
#define PAT_MAX_CRON 1024

/* Sets *next_ms to the first tick of cron, in zone, that is later than after_ms. Both are Unix
 * times. It does no I/O. Returns PAT_EINVAL, and sets *next_ms to 0, for an expression that is
 * malformed or can never fire; the message names the field. */
PAT_MUST_USE pat_status pat_cron_next(const char *cron, pat_zone zone, int64_t after_ms,
                                      int64_t *next_ms, pat_error *err);

PAT_END_DECLS
#endif
