/* In a full bucket, the denial that ends first gives way. */
#include "patterns/ratelimit/deny_cache.h"

#include "core/number.h"

enum { WAYS = 4 };

/* The server may change its mind early: after a reset elsewhere, an eviction, a change of plan or a
 * step of its clock. So on the server's clock it is asked again after this long. */
enum { TRUSTED_MS = 5000 };

typedef struct {
    pat__subject_id id;
    uint64_t rule, tally;
    int64_t cost, remaining;
    /* The earliest that each can be true. slack_ms later it is true for certain. */
    int64_t retry_ms, more_ms, reset_ms, slack_ms;
    int64_t trusted_until_ms;
    bool blocked, never;
} denial;

typedef struct {
    atomic_bool busy;
    denial ways[WAYS];
} bucket;

struct pat_deny_cache {
    pat__subject_table table;
};

pat_deny_cache *pat_deny_cache_new(size_t capacity, pat_error *err) {
    return pat__subject_table_new(capacity, WAYS, sizeof(bucket), err);
}

void pat_deny_cache_free(pat_deny_cache *cache) {
    pat__handle_release(cache);
}

static bucket *lock_bucket(const pat_ratelimit *limiter, pat__subject_id id, int tries) {
    return pat__subject_table_lock(&limiter->cache->table, id, tries);
}

static bool concerns(const denial *entry, pat__subject_id id) {
    return pat__same_subject(entry->id, id);
}

bool pat__deny_cache_find(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                          int64_t now_ms, pat_verdict *verdict) {
    const uint64_t rule = pat__limiter_rule(limiter);
    bucket *const place = lock_bucket(limiter, id, PAT__FEW_TRIES);
    denial entry = {0};
    if (!place)
        return false;
    for (size_t i = 0; i < WAYS; i++)
        if (concerns(&place->ways[i], id) && place->ways[i].rule == rule)
            entry = place->ways[i];
    pat__subject_table_unlock(place);

    const bool unchanged = now_ms < entry.more_ms;
    if (now_ms >= entry.trusted_until_ms || (!(unchanged && cost > entry.remaining) &&
                                             !(now_ms < entry.retry_ms && cost >= entry.cost)))
        return false;
    const int64_t from_ms = now_ms - entry.slack_ms;
    const int64_t retry_ms = cost > entry.cost                          ? entry.reset_ms
                             : cost == entry.remaining + 1 && unchanged ? entry.more_ms
                                                                        : entry.retry_ms;
    *verdict = (pat_verdict){.cached = true,
                             .blocked = entry.blocked && unchanged,
                             .never = entry.never,
                             .remaining = entry.remaining,
                             .retry_after_ms = retry_ms - from_ms,
                             .reset_after_ms = entry.reset_ms - from_ms,
                             .more_after_ms = pat__max(0, entry.more_ms - from_ms)};
    return true;
}

static int64_t end_of(const denial *entry) {
    return pat__min(entry->retry_ms, entry->trusted_until_ms);
}

void pat__deny_cache_add(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                         int64_t asked_ms, int64_t answered_ms, const pat_verdict *verdict) {
    const denial entry = {.id = id,
                          .rule = pat__limiter_rule(limiter),
                          .tally = pat__limiter_tally(limiter),
                          .cost = cost,
                          .remaining = verdict->remaining,
                          .retry_ms = asked_ms + verdict->retry_after_ms,
                          .more_ms = asked_ms + verdict->more_after_ms,
                          .reset_ms = asked_ms + verdict->reset_after_ms,
                          .slack_ms = answered_ms - asked_ms,
                          .trusted_until_ms =
                              limiter->clock.now_ms ? INT64_MAX : answered_ms + TRUSTED_MS,
                          .blocked = verdict->blocked,
                          .never = verdict->never};
    bucket *const place = lock_bucket(limiter, id, PAT__FEW_TRIES);
    if (!place)
        return;
    /* A block outdates the waits of the name's other limiters. */
    for (denial *way = place->ways; entry.blocked && way < place->ways + WAYS; way++)
        if (concerns(way, id) && !way->blocked)
            *way = (denial){0};
    denial *chosen = &place->ways[0];
    for (denial *way = place->ways; way < place->ways + WAYS; way++) {
        if (concerns(way, id) && way->rule == entry.rule) {
            chosen = way;
            break;
        }
        chosen = end_of(way) < end_of(chosen) ? way : chosen;
    }
    *chosen = entry;
    pat__subject_table_unlock(place);
}

/* A tally of 0 stands for all. */
static void drop(const pat_ratelimit *limiter, pat__subject_id id, uint64_t tally, int tries) {
    bucket *const place = lock_bucket(limiter, id, tries);
    if (!place)
        return;
    for (denial *way = place->ways; way < place->ways + WAYS; way++)
        if (concerns(way, id) && (tally == 0 || way->tally == tally))
            *way = (denial){0};
    pat__subject_table_unlock(place);
}

void pat__deny_cache_spent(const pat_ratelimit *limiter, pat__subject_id id) {
    drop(limiter, id, pat__limiter_tally(limiter), PAT__FEW_TRIES);
}

void pat__deny_cache_forget(const pat_ratelimit *limiter, pat__subject_id id) {
    drop(limiter, id, 0, PAT__MANY_TRIES);
}
