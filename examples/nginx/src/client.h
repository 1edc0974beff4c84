/* A worker's client, driven by nginx's event loop. */
#ifndef NGX_PATTERNS_CLIENT_H
#define NGX_PATTERNS_CLIENT_H

#include "module.h"

#include <patterns/async.h>

ngx_int_t ngx_patterns_client_open(ngx_cycle_t *cycle);
void ngx_patterns_client_close(ngx_cycle_t *cycle);

/* This worker's client, or NULL if it has none. */
pat_async *ngx_patterns_client(void);

/* A worker that shuts down gracefully stays until each hold has been released. */
void ngx_patterns_hold_worker(void);
void ngx_patterns_release_worker(void);

#endif
