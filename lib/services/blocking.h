/* The _run functions: a service that runs on the calling thread until it stops. */
#ifndef PAT__BLOCKING_H
#define PAT__BLOCKING_H

#include "services/service.h"

/* Calls a service's public _start function. Returns NULL, with err set, if that fails. */
typedef pat__service *pat__service_start_fn(pat_async *engine, const void *handle,
                                            const void *options, pat_error *err);

/* Starts the service on a private loop, and runs the loop until the service has stopped.
 * pat_client_interrupt() stops it. It has connections of its own, so its callbacks may use client.
 * Fails if the service does not start, or ends with pat__service_startup_error(). */
pat_status pat__run_blocking(pat_client *client, pat__service_start_fn *start, const void *handle,
                             const void *options, pat_error *err);

#endif
