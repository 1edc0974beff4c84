/* What the module remembers about a request. Its subrequests share this, and it survives internal
 * redirects. */
#ifndef NGX_PATTERNS_REQUEST_H
#define NGX_PATTERNS_REQUEST_H

#include "module.h"

/* The request's session in one store. */
typedef struct ngx_patterns_lookup {
    const ngx_patterns_store *store;
    pat_str unread_id; /* The cookie's value, until Redis has answered; then ptr is NULL. */
    pat_status status;
    pat_session session;
    struct ngx_patterns_lookup *next;
} ngx_patterns_lookup;

/* What the limits decided, from best to worst. */
typedef enum {
    NGX_PATTERNS_UNLIMITED,
    NGX_PATTERNS_PASSED,
    NGX_PATTERNS_DEGRADED,
    NGX_PATTERNS_FAILED,
    NGX_PATTERNS_REJECTED_DRY_RUN,
    NGX_PATTERNS_REJECTED
} ngx_patterns_result;

typedef struct {
    ngx_patterns_lookup *lookups; /* The latest first. */
    bool missed_session;          /* A variable was read whose session is unread, or failed. */

    bool *charged;                        /* By the zone's index. */
    ngx_patterns_result result;           /* The worst so far. */
    const ngx_patterns_zone *rejected_by; /* Or NULL. */
    ngx_str_t header_text;                /* Holds the values of the rate-limit headers. */

    ngx_int_t refusal; /* The status with which the phase ends when it resumes, or 0. */
} ngx_patterns_request;

/* NULL if the module has not seen the request. */
ngx_patterns_request *ngx_patterns_request_find(ngx_http_request_t *r);

/* Finds or makes it. NULL if memory is out. */
ngx_patterns_request *ngx_patterns_request_get(ngx_http_request_t *r);

/* Adds a response header. Both strings must last as long as the request. */
bool ngx_patterns_add_header(ngx_http_request_t *r, pat_str name, pat_str value);

/* The HTTP status for a failure: 503 for an outage, else 500. */
ngx_int_t ngx_patterns_http_status(pat_status status);

#endif
