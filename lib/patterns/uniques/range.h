/* Counting a range of periods together, or merging it into another key. */
#ifndef PAT__UNIQUES_RANGE_H
#define PAT__UNIQUES_RANGE_H

#include "core/periodic.h"

/* Merging this many full HyperLogLogs takes the server a few milliseconds. */
enum { PAT__PERIODS_PER_STEP = 48 };

/* Counts at most that many of the handle's periods, in one slot, with one command. */
void pat__send_pfcount(pat__op *op, pat_str subject, int64_t first, int64_t last);

/* Its handle has the periods, and its result is an int64_t. */
typedef struct {
    pat__op op;
    const pat__periodic *into; /* Retained. NULL if the range is only counted. */
    pat__period_time into_moment;

    /* The rest is range.c's. */
    pat_str subject, scratch;
    int64_t first, last;
    int64_t next;    /* The first period of the current step. */
    bool copies;     /* The keys are in several slots, so their contents pass through the client. */
    pat_str partial; /* With copies: the result of the steps so far. */
} pat__range_op;

/* Starts on subject's periods from first to last, and sets the operation's step. */
void pat__range_begin(pat__range_op *self, pat_str subject, int64_t first, int64_t last);

#endif
