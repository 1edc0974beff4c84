/* A request's session: from its cookie to whether it is logged in. */
#ifndef NGX_PATTERNS_SESSION_H
#define NGX_PATTERNS_SESSION_H

#include "request.h"

/* Holds the longest Set-Cookie value that the library makes. */
enum { NGX_PATTERNS_COOKIE_SIZE = 8192 };

/* The lookup in the location's store, or the latest one if the location has no store. NULL if there
 * is none. */
ngx_patterns_lookup *ngx_patterns_lookup_find(ngx_http_request_t *r);

/* Finds or begins the lookup in the location's store. NULL if memory is out. */
ngx_patterns_lookup *ngx_patterns_lookup_begin(ngx_http_request_t *r,
                                               ngx_patterns_request *request);

/* Moves session into lookup, and sends the cookie if its id has changed. False if that fails. */
bool ngx_patterns_lookup_end(ngx_http_request_t *r, ngx_patterns_lookup *lookup, pat_status status,
                             pat_session *session);

/* NGX_OK if the request is logged in, or else the HTTP status that refuses it. */
ngx_int_t ngx_patterns_check_login(ngx_http_request_t *r);

#endif
