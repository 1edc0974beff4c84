/* A location's limits, applied to a request: from keys to charges, and from verdicts to a response.
 * Both functions return 0 to go on, or the HTTP status that ends the request. */
#ifndef NGX_PATTERNS_LIMITING_H
#define NGX_PATTERNS_LIMITING_H

#include "charges.h"
#include "request.h"

/* Adds to charges, which is empty, the limits that have a key and have not charged this request,
 * and marks them as charged. If a key depends on a session that is still unread, it adds none: ask
 * again afterwards. */
ngx_int_t ngx_patterns_limits_plan(ngx_http_request_t *r, ngx_patterns_request *request,
                                   ngx_patterns_charges *charges);

/* Acts on settled charges, of which there is at least one, and sets the headers. */
ngx_int_t ngx_patterns_limits_apply(ngx_http_request_t *r, ngx_patterns_request *request,
                                    const ngx_patterns_charges *charges);

#endif
