/* ratelimit - decides whether a subject (a user, an address, a key) may spend part of a quota. */
#ifndef PATTERNS_RATELIMIT_H
#define PATTERNS_RATELIMIT_H

#include "core.h"

PAT_BEGIN_DECLS

/* How spending is counted. */
typedef enum {
    PAT_SLIDING_WINDOW = 0, /* Exact: never more than limit in any window_ms. */
    PAT_FIXED_WINDOW,       /* Windows start at multiples of window_ms of Unix time. */
    PAT_SLIDING_COUNTER,    /* Two weighted windows: approximate, constant memory. */
    PAT_TOKEN_BUCKET        /* GCRA: holds burst, refills limit per window_ms. */
} pat_ratelimit_algorithm;

/* A limit. Limiters with equal name, algorithm and window share what was spent. */
typedef struct {
    const char *name;
    pat_ratelimit_algorithm algorithm;
    int64_t limit; /* 0 denies everything; PAT_OFF allows everything. */
    int64_t window_ms;
    int64_t burst; /* Default: limit. */
    pat_clock clock;
    uint64_t reserved[16];
} pat_ratelimit_options;

/* The answer to a check. */
typedef struct {
    bool allowed;
    bool never; /* This cost exceeds the capacity; retry_after_ms is then window_ms. */
    int64_t limit, remaining;
    int64_t retry_after_ms; /* 0 when allowed. */
    int64_t reset_after_ms; /* Until the whole limit is available again. */
    uint64_t reserved[8];
} pat_verdict;

typedef struct pat_ratelimit pat_ratelimit;

/* Makes a limiter. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_ratelimit *pat_ratelimit_new(const pat_ratelimit_options *options, pat_error *err);

/* Frees the limiter, not what it stored. NULL is ignored. */
void pat_ratelimit_free(pat_ratelimit *limiter);

/* Spends cost if all of it fits. A denial spends nothing; cost 0 only looks. */
PAT_MUST_USE pat_op pat_ratelimit_check(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                                        pat_verdict *out);

/* Forgets all that subject has spent. */
PAT_MUST_USE pat_op pat_ratelimit_reset(const pat_ratelimit *limiter, pat_str subject);

PAT_END_DECLS
#endif
