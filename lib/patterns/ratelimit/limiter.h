/* What the rate limit operations share. */
#ifndef PAT__LIMITER_H
#define PAT__LIMITER_H

#include "core/key_template.h"
#include "core/op.h"
#include "patterns/ratelimit.h"
#include "patterns/ratelimit/server_clock.h"

struct pat_ratelimit {
    pat__handle handle; /* Its dependency is the deny cache. */
    pat_ratelimit_algorithm algorithm;
    int64_t limit, window_ms;
    int64_t capacity; /* The most that can be spent at once; PAT_OFF without a limit. */
    int64_t block_ms;
    int shards;
    bool blocks, fail_open;
    pat_clock clock;
    pat_str group, policy;
    pat__key_template key_template;
    pat__key_template tag_template; /* Its hash tag, if that is the same in every window. */
    pat_deny_cache *cache;
    pat__server_clock *server_clock; /* The only part that changes. NULL if checks cannot use it. */
    pat__server_clock server_clock_storage;
};

static inline bool pat__limiter_adopts(const pat_ratelimit *limiter) {
    return limiter->key_template.text.len > 0;
}

/* The value of the scripts' algorithm option: see includes/options.lua. */
static inline int pat__script_algorithm(const pat_ratelimit *limiter) {
    return pat__limiter_adopts(limiter) ? PAT_TOKEN_BUCKET + 1 : (int)limiter->algorithm;
}

/* Checks the subject. *now_ms is set from the limiter's clock if it has one, else from this
 * machine's if it has a key_template, else to 0. */
bool pat__limiter_begin(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                        int64_t *now_ms);

/* These add words to the latest command. */
void pat__limiter_state_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                            int64_t now_ms);
void pat__limiter_block_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject);
void pat__limiter_time(pat__op *op, const pat_ratelimit *limiter, int64_t now_ms);

/* A subject of a limiter's name, as the deny cache knows it. */
typedef struct {
    uint64_t words[2];
} pat__subject_id;

pat__subject_id pat__deny_cache_id(const pat_ratelimit *limiter, pat_str subject);

/* Times are by the limiter's clock, or else monotonic. */
bool pat__deny_cache_find(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                          int64_t now_ms, pat_verdict *verdict);
void pat__deny_cache_add(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                         int64_t asked_ms, int64_t answered_ms, const pat_verdict *verdict);

/* Spending outdates the waits of the limiters that share the count; an adjustment, any denial. */
void pat__deny_cache_spent(const pat_ratelimit *limiter, pat__subject_id id);
void pat__deny_cache_forget(const pat_ratelimit *limiter, pat__subject_id id);

#endif
