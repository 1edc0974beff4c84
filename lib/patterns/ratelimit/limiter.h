/* What the rate limit operations share. */
#ifndef PAT__LIMITER_H
#define PAT__LIMITER_H

#include "core/op.h"
#include "patterns/ratelimit/server_clock.h"
#include "patterns/ratelimit/window.h"

struct pat_ratelimit {
    pat__handle handle; /* Its dependencies are the deny cache and the fallback. */
    pat_ratelimit_algorithm algorithm;
    int64_t limit;
    int64_t capacity; /* The most that can be spent at once; PAT_OFF without a limit. */
    int64_t block_ms;
    int shards;
    bool blocks, fail_open;
    bool key_names_window; /* See window.h. */
    pat__windows windows;  /* Only their length concerns the other algorithms. */
    pat_clock clock;
    pat_str group, policy;
    pat__key_template key_template;
    pat__key_template tag_template; /* Its hash tag, if that is the same in every window. */
    pat_deny_cache *cache;
    pat_fallback *fallback;
    int64_t fallback_limit;
    pat__server_clock *server_clock; /* The only part that changes. NULL if checks cannot use it. */
    pat__server_clock server_clock_storage;
};

static inline bool pat__limiter_adopts(const pat_ratelimit *limiter) {
    return limiter->key_template.text.len > 0;
}

/* The value of the scripts' algorithm option: see includes/options.lua. */
static inline int pat__script_algorithm(const pat_ratelimit *limiter) {
    return limiter->key_names_window ? PAT_TOKEN_BUCKET + 1 : (int)limiter->algorithm;
}

/* Equal for those limiters of one name that share what was spent. Never 0. */
uint64_t pat__limiter_tally(const pat_ratelimit *limiter);

/* Equal for those that also give the same verdicts. */
uint64_t pat__limiter_rule(const pat_ratelimit *limiter);

/* The caller's time. It is zeroed unless the limiter has a clock, or its key names the window. */
typedef struct {
    int64_t now_ms;
    pat__window window; /* Only if the key names it. */
} pat__moment;

/* Checks the subject, and reads the limiter's clock or this machine's. */
bool pat__limiter_begin(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                        pat__moment *moment);

static inline int64_t pat__window_length_ms(const pat_ratelimit *limiter,
                                            const pat__moment *moment) {
    return limiter->key_names_window ? moment->window.end_ms - moment->window.start_ms
                                     : limiter->windows.length_ms;
}

/* Whether a receipt is for another key than the present one, which a script cannot tell. */
static inline bool pat__is_for_another_key(const pat_ratelimit *limiter, const pat__moment *moment,
                                           int64_t receipt) {
    return limiter->key_names_window && receipt != moment->window.end_ms;
}

/* These add words to the latest command. */
void pat__limiter_state_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                            const pat__moment *moment);
void pat__limiter_block_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject);
void pat__limiter_time(pat__op *op, const pat_ratelimit *limiter, int64_t now_ms);

#endif
