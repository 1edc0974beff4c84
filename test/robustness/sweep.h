/* Runs a scenario twice for each of its allocations: memory runs out there briefly, and for
 * good. Recovery is mostly waiting, so the runs are processes, side by side. */
#ifndef ROBUSTNESS_SWEEP_H
#define ROBUSTNESS_SWEEP_H

#include "catalogue.h"

/* A brief shortage fails burst allocations. name is the run's own, for its keys. A scenario must
 * free all that it makes. */
void sweep(void (*scenario)(const char *name), int64_t burst);

/* Ends a scenario's preparation: its allocations count from here. */
void sweep_begin(void);

/* Whether memory has run out for good, so that a scenario should only shut down. */
bool sweep_hopeless(void);

/* Checks that err is success or tells of a real shortage. Returns whether to try again. */
bool sweep_retries(const pat_error *err);

#endif
