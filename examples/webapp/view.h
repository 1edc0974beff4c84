/* view - turns the library's results into responses. */
#ifndef WEBAPP_VIEW_H
#define WEBAPP_VIEW_H

#include "http.h"

#include <patterns.h>

/* What one request has learnt from Redis. */
typedef struct {
    pat_session session;
    pat_session_roster devices;
    pat_verdict verdict;
    pat_standing standing;
    pat_page top;
    int points; /* Won by this request. */
} visit;

void view_page(http_exchange *exchange);

/* Responds with {"user", "csrf", "points", "standing", "top"}. */
void view_visit(http_exchange *exchange, const visit *v);

/* Responds with {"devices"}. */
void view_devices(http_exchange *exchange, const visit *v);

/* Adds the RateLimit headers, and Retry-After to a denial. */
void view_limit(http_exchange *exchange, const pat_ratelimit *limiter, const pat_verdict *verdict);

/* Logs err and responds with 503 or 500. The client learns nothing about the server. */
void view_failure(http_exchange *exchange, const pat_error *err);

/* The session id in the request's cookie. */
pat_str view_session_id(const http_exchange *exchange);

/* Sets that cookie. An empty id deletes it. */
void view_set_session_id(http_exchange *exchange, pat_str id);

#endif
