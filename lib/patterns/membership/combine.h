/* An intersection or a union: operands.c sets it up, and combine.c takes it through its steps. */
#ifndef PAT__MEMBERSHIP_COMBINE_H
#define PAT__MEMBERSHIP_COMBINE_H

#include "patterns/membership/handle.h"
#include "patterns/membership/scan.h"

typedef enum { PAT__INTERSECTION, PAT__UNION } pat__combination;

typedef struct {
    pat_str key;
    int64_t size;
} pat__source;

typedef struct {
    pat__op op;
    pat__combination combination;
    pat__source *sources; /* Once their sizes are known: in the order of use, and none empty. */
    size_t count;
    size_t scanned;     /* The source that is being scanned. */
    size_t next_lookup; /* The next source in which to look up the page's members. */
    pat__scan scan;
    int restarts;
    int64_t size, size_before_scan; /* Of the result so far. */

    pat_str target, draft; /* Empty if the result is only counted. */
    pat__period_time moment;
    int64_t ttl_ms;

    bool clock_was_read; /* If so, that clock gave now_ms. */
    pat_clock clock;
    int64_t now_ms;
} pat__combine_op;

/* The first step, which gets the size of each source. */
pat__step_fn pat__combine_start;

#endif
