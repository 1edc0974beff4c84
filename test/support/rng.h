/* rng - seeded random numbers for property tests. Not for sharing between threads. */
#ifndef SUPPORT_RNG_H
#define SUPPORT_RNG_H

#include "base.h"

typedef struct {
    uint64_t state;
} rng;

/* Equal streams give equal numbers on every run. SEED=n in the environment changes them all. */
rng rng_new(uint64_t stream);

uint64_t rng_next(rng *r);

/* A number from low to high, both included. */
int64_t rng_between(rng *r, int64_t low, int64_t high);

/* True in percent cases of a hundred. */
bool rng_chance(rng *r, int percent);

/* Fills out with any bytes, zero included. */
void rng_fill(rng *r, void *out, size_t size);

#endif
