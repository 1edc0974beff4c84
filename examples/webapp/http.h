/* http - the little that the backend needs of libmicrohttpd. It knows nothing of Redis. */
#ifndef WEBAPP_HTTP_H
#define WEBAPP_HTTP_H

#include <microhttpd.h>
#include <patterns/core.h>
#include <stdio.h>

/* One request and the response that is being made for it. */
typedef struct http_exchange http_exchange;

/* A path has one route, and GET also serves HEAD. A handler runs on its connection's own thread, so
 * it may block. A POST that a browser says comes from another origin reaches no handler. */
typedef struct {
    const char *method, *path;
    void (*handle)(http_exchange *exchange, const void *arg);
} http_route;

typedef struct {
    const http_route *routes; /* Ends with a zeroed route. */
    const void *arg;
} http_site;

/* Serves site, which must outlive the daemon. Returns NULL after logging the cause. */
struct MHD_Daemon *http_start(http_site *site, const struct sockaddr *address);

/* Parts of the request, which the exchange owns. What is absent is empty. */
pat_str http_request_header(const http_exchange *exchange, const char *name);
pat_str http_query(const http_exchange *exchange, const char *name);
pat_str http_form(const http_exchange *exchange, const char *name);

/* The client's address. */
const struct sockaddr *http_peer(const http_exchange *exchange);

/* Adds a response header. Never format users' text into one. */
__attribute__((format(printf, 3, 4))) void http_header(http_exchange *exchange, const char *name,
                                                       const char *format, ...);

/* Sets the status and the type, and returns the stream for the body. Call it once. */
FILE *http_respond(http_exchange *exchange, unsigned status, const char *content_type);

/* Responds with {"error": message}. */
void http_fail(http_exchange *exchange, unsigned status, const char *message);

#endif
