/* uniques - about how many different members each subject has seen, in at most 12 KB.
 *
 * Counts are HyperLogLog estimates, with a standard error of 0.81%. Operations work on the handle's
 * current period, or the one that it is pinned to; one that is no longer kept is PAT_EINVAL. */
#ifndef PATTERNS_UNIQUES_H
#define PATTERNS_UNIQUES_H

#include "core.h"

PAT_BEGIN_DECLS

/* A family of unique counts. Only name or key_template is required. */
typedef struct {
    const char *name;
    pat_period period;
    pat_clock clock;
    pat_zone zone;
    int64_t pinned_ms;    /* A time in the period to work on. 0 follows the clock. */
    int64_t keep_periods; /* The current one included. Default 40; PAT_OFF keeps all. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* Adopts existing keys, such as "visitors:<%Y-%m-%d>" or "visitors:<subject>". name may
             * then be NULL. They get no expiry unless keep_periods is set, and then only new ones.
             * See docs/migrating.md. */
            const char *key_template;
            uint64_t unused[14];
        };
    };
} pat_uniques_options;

typedef struct pat_uniques pat_uniques;

/* Makes a handle. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_uniques *pat_uniques_new(const pat_uniques_options *options, pat_error *err);

/* Frees the handle, not the counts. NULL is ignored. */
void pat_uniques_free(pat_uniques *uniques);

/* Notes that subject has seen count members. It is always safe to run again. */
PAT_MUST_USE pat_op pat_uniques_add(const pat_uniques *uniques, pat_str subject,
                                    const pat_str *members, size_t count);

/* Estimates the different members of the last `periods` periods, the current or pinned one
 * included. Pass 1 for that one alone, and for a handle without periods. */
PAT_MUST_USE pat_op pat_uniques_count(const pat_uniques *uniques, pat_str subject, int periods,
                                      int64_t *estimate);

/* Adds to into's period all of from's periods that lie in it, such as the days of a week, and
 * estimates the result. Readers see all of it or none, and it is always safe to run again. The
 * handles must have one zone, and from's periods must fit in into's and still be kept. If into has
 * no periods, it gets from's current or pinned one. */
PAT_MUST_USE pat_op pat_uniques_merge(const pat_uniques *into, const pat_uniques *from,
                                      pat_str subject, int64_t *estimate);

/* Forgets what subject has seen in one period. */
PAT_MUST_USE pat_op pat_uniques_delete(const pat_uniques *uniques, pat_str subject, bool *existed);

PAT_END_DECLS
#endif
