/* Recent denials, so that repeats need not ask the server. The limiter must have a cache. */
#ifndef PAT__DENY_CACHE_H
#define PAT__DENY_CACHE_H

#include "patterns/ratelimit/subject_table.h"

/* Times are by the limiter's clock, or else monotonic. */
bool pat__deny_cache_find(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                          int64_t now_ms, pat_verdict *verdict);
void pat__deny_cache_add(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                         int64_t asked_ms, int64_t answered_ms, const pat_verdict *verdict);

/* Spending outdates the waits of the limiters that share the count; an adjustment, any denial. */
void pat__deny_cache_spent(const pat_ratelimit *limiter, pat__subject_id id);
void pat__deny_cache_forget(const pat_ratelimit *limiter, pat__subject_id id);

#endif
