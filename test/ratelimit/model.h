/* model - what one subject's limit should answer, by definition rather than by the scripts' method:
 * it keeps every spending, computes in 128 bits, and finds each wait by searching. */
#ifndef RATELIMIT_MODEL_H
#define RATELIMIT_MODEL_H

#include <patterns/ratelimit.h>

__extension__ typedef __int128 wide;

enum { MODEL_SPENDINGS = 256 };

typedef struct {
    int64_t at_ms, units;
    int64_t window_end_ms;
    int64_t refilled_us; /* When a bucket would be full again, had nothing followed. */
} spending;

/* Zero is a subject that has spent nothing. */
typedef struct {
    spending spendings[MODEL_SPENDINGS];
    size_t count;
    /* A bucket's missing tokens at settled_ms, times the window in microseconds. */
    wide missing;
    int64_t settled_ms;
} model;

/* A check that spends adds a spending. The verdict has no receipt. */
pat_verdict model_check(model *m, const pat_ratelimit_options *rule, int64_t now, int64_t cost);

pat_verdict model_peek(const model *m, const pat_ratelimit_options *rule, int64_t now,
                       int64_t cost);

/* Spends whether it fits or not, as settling above the estimate does. */
void model_spend(model *m, const pat_ratelimit_options *rule, int64_t now, int64_t units);

void model_refund(model *m, const pat_ratelimit_options *rule, int64_t now, size_t index,
                  int64_t cost);

/* The fixed window that holds now, from the C library's calendar. */
typedef struct {
    int64_t start_ms, end_ms;
} model_window;

model_window model_window_at(const pat_ratelimit_options *rule, int64_t now);

#endif
