/* Running a service for a program that has no loop.
 *
 * A service is written once, on a pat_async: it attaches to the engine (pat__engine_attach), starts
 * its operations with pat__engine_start(), which also works while the engine closes, and detaches
 * when it has stopped. */
#ifndef PAT__BLOCKING_H
#define PAT__BLOCKING_H

#include "patterns/async.h"

/* Returns false, with err set, if the service did not start. */
typedef bool pat__service_start_fn(pat_async *engine, void *arg, pat_error *err);

/* Makes a loop and an engine with client's options, starts the service, and runs it on this thread
 * until it has stopped. pat_client_interrupt() closes that engine, which tells the service to stop.
 * The service has connections of its own, so its callbacks may use client. */
pat_status pat__run_blocking(pat_client *client, pat__service_start_fn *start, void *arg,
                             pat_error *err);

#endif
