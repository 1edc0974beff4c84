#include "rng.h"

#include <stdlib.h>

rng rng_new(uint64_t stream) {
    const char *seed = getenv("SEED");
    rng mixer = {seed ? strtoull(seed, NULL, 10) : 0};
    return (rng){rng_next(&mixer) ^ stream};
}

/* SplitMix64. */
uint64_t rng_next(rng *r) {
    uint64_t z = r->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

int64_t rng_between(rng *r, int64_t low, int64_t high) {
    uint64_t choices = (uint64_t)high - (uint64_t)low + 1;
    return (int64_t)((uint64_t)low + (choices ? rng_next(r) % choices : rng_next(r)));
}

bool rng_chance(rng *r, int percent) {
    return rng_between(r, 0, 99) < percent;
}

void rng_fill(rng *r, void *out, size_t size) {
    unsigned char *bytes = out;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)rng_next(r);
}
