#include "log.h"

enum { QUIET_MS = 10000 };

typedef struct {
    bool has_logged;
    ngx_msec_t logged_at;
    ngx_uint_t skipped;
} throttle;

static void log_seldom(throttle *kind, ngx_uint_t level, ngx_log_t *log, const char *format, ...) {
    if (log->log_level < level)
        return;
    if (kind->has_logged && ngx_current_msec - kind->logged_at < QUIET_MS) {
        kind->skipped++;
        return;
    }
    u_char text[512], *const last = text + sizeof text;
    va_list arguments;
    va_start(arguments, format);
    u_char *end = ngx_vslprintf(text, last, format, arguments);
    va_end(arguments);
    if (kind->skipped > 0)
        end = ngx_slprintf(end, last, " (%ui more like this were not logged)", kind->skipped);
    ngx_log_error(level, log, 0, "patterns: %*s", (size_t)(end - text), text);
    *kind = (throttle){.has_logged = true, .logged_at = ngx_current_msec};
}

void ngx_patterns_log_outcome(ngx_log_t *log, const pat_error *outcome) {
    static throttle by_status[32];
    if (outcome->status != PAT_OK && outcome->status != PAT_ECANCELED)
        log_seldom(&by_status[outcome->status % 32], NGX_LOG_ERR, log, "%s: %s",
                   pat_status_name(outcome->status), outcome->message);
}

void ngx_patterns_log_degraded(ngx_log_t *log) {
    static throttle kind;
    log_seldom(&kind, NGX_LOG_ERR, log,
               "Redis cannot check a limit, so outage=fallback or outage=allow applies");
}

void ngx_patterns_log_event(const pat_event *event, void *arg) {
    (void)arg;
    static throttle connected, lost;
    ngx_log_t *const log = ngx_cycle->log;
    switch (event->kind) {
    case PAT_EVENT_CONNECTED:
        log_seldom(&connected, NGX_LOG_INFO, log, "connected to %s", event->address);
        break;
    case PAT_EVENT_LOST:
        log_seldom(&lost, NGX_LOG_WARN, log, "lost %s: %s", event->address, event->detail);
        break;
    case PAT_EVENT_FAILOVER:
        ngx_log_error(NGX_LOG_WARN, log, 0, "patterns: %s took over from %s", event->address,
                      event->detail);
        break;
    /* An outage lasts at least the timeout, so these two cannot flood the log. */
    case PAT_EVENT_BREAKER_OPENED:
        ngx_log_error(NGX_LOG_ERR, log, 0, "patterns: an outage of %s began: %s", event->address,
                      event->detail);
        break;
    case PAT_EVENT_BREAKER_CLOSED:
        ngx_log_error(NGX_LOG_WARN, log, 0, "patterns: the outage of %s ended: %s", event->address,
                      event->detail);
        break;
    default:
        break;
    }
}
