/* The error log. An outage fails every request alike, so each kind of trouble is logged at most
 * once in ten seconds by a worker. */
#ifndef NGX_PATTERNS_LOG_H
#define NGX_PATTERNS_LOG_H

#include "module.h"

/* Logs that an operation failed, unless it succeeded or was cancelled. */
void ngx_patterns_log_outcome(ngx_log_t *log, const pat_error *outcome);

/* Logs that a request passed a limit only by outage=allow. */
void ngx_patterns_log_degraded(ngx_log_t *log);

pat_event_fn ngx_patterns_log_event;

#endif
