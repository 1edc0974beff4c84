/* An engine on a private loop, which the threads that call it take turns to run.
 *
 * A caller that finds the loop free runs it until its own work is done, and then hands it on. The
 * others leave their work in an inbox and sleep. So one thread pays for no hand-over, and many
 * share round trips. */
#ifndef PAT__DRIVER_H
#define PAT__DRIVER_H

#include "engine/runners/resources.h"

typedef struct pat__driver pat__driver;

/* While *interrupted is set, operations end where they would wait. It must outlive the driver. */
pat__driver *pat__driver_new(pat__resources *resources, const atomic_bool *interrupted,
                             pat_error *err);

/* No thread may be inside a call. NULL is ignored. */
void pat__driver_free(pat__driver *driver);

/* As pat_run_all(). The calling thread must have cancellation disabled. */
pat_status pat__driver_run(pat__driver *driver, pat_op *ops, size_t count, pat_error *errs);

/* Makes the thread that runs the loop look at *interrupted. Safe in a signal handler. */
void pat__driver_wake(pat__driver *driver);

#endif
