/* What this process has admitted by itself during outages. The limiter must have a fallback. */
#ifndef PAT__FALLBACK_H
#define PAT__FALLBACK_H

#include "patterns/ratelimit/subject_table.h"

typedef enum {
    PAT__LOOK,  /* Spends nothing. */
    PAT__SPEND, /* If it fits. */
    PAT__FORCE  /* Whether it fits or not. */
} pat__spending;

/* A subject's count. now_ms is from the limiter's clock, if it has one. */
typedef struct {
    const pat_ratelimit *limiter;
    pat__subject_id id;
    int64_t now_ms;
} pat__local_count;

/* Gives a degraded verdict, with its numbers. */
pat_verdict pat__fallback_check(pat__local_count count, int64_t cost, pat__spending spending);

void pat__fallback_refund(pat__local_count count, int64_t amount, int64_t receipt);
void pat__fallback_reset(pat__local_count count);

#endif
