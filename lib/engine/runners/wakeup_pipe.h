/* A flag that a signal handler can raise and any number of loops can watch. */
#ifndef PAT__FLARE_H
#define PAT__FLARE_H

#include "patterns/core.h"

#include <stdatomic.h>

/* Zeroed, it is ready. It has no descriptors until it is watched. */
typedef struct {
    atomic_uint_least64_t ends;
} pat__flare;

/* Returns a descriptor that is readable from the next raise until it is lowered, or -1. */
int pat__flare_watch(pat__flare *flare, pat_error *err);

void pat__flare_raise(const pat__flare *flare);
void pat__flare_lower(const pat__flare *flare);
void pat__flare_close(pat__flare *flare);

#endif
