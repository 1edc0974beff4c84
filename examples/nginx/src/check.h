/* One pipeline to Redis on behalf of a request, which is suspended meanwhile. */
#ifndef NGX_PATTERNS_CHECK_H
#define NGX_PATTERNS_CHECK_H

#include "charges.h"
#include "request.h"

/* Sends the charges, and reads the session of lookup unless that is NULL. Returns NGX_AGAIN, or the
 * HTTP status of a failure. When the answers are in, it records them in request and runs the
 * current phase handler again. */
ngx_int_t ngx_patterns_check_start(ngx_http_request_t *r, ngx_patterns_request *request,
                                   const ngx_patterns_charges *charges,
                                   ngx_patterns_lookup *lookup);

#endif
