/* A fixed table of recent denials. A subject has one bucket, in which the denial that ends first
 * gives way. Subjects are known by a SHA-256, so nobody can choose one that passes for another. */
#include "patterns/ratelimit/limiter.h"

#include "core/number.h"
#include "core/token.h"

#include <sched.h>

enum { WAYS = 4, DEFAULT_CAPACITY = 10000, MAX_CAPACITY = 100000000, PATIENT_TRIES = 100000 };

/* The server may change its mind early: after a reset elsewhere, an eviction, a change of plan or a
 * step of its clock. So on the server's clock it is asked again after this long. */
enum { TRUSTED_MS = 5000 };

typedef struct {
    pat__subject_id id;
    uint64_t rule, summary;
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
    pat__handle handle;
    size_t bucket_count;
    bucket *buckets;
};

pat_deny_cache *pat_deny_cache_new(size_t capacity, pat_error *err) {
    if (capacity > MAX_CAPACITY) {
        pat__error(err, PAT_EINVAL, "capacity is %zu; the limit is %d", capacity, MAX_CAPACITY);
        return NULL;
    }
    const size_t count = ((capacity ? capacity : DEFAULT_CAPACITY) + WAYS - 1) / WAYS;
    pat_deny_cache *const cache =
        pat__handle_new(sizeof *cache, count * sizeof(bucket), "cache", "", err);
    if (cache) {
        cache->bucket_count = count;
        cache->buckets = (bucket *)(cache + 1);
    }
    return cache;
}

void pat_deny_cache_free(pat_deny_cache *cache) {
    pat__handle_release(cache);
}

pat__subject_id pat__deny_cache_id(const pat_ratelimit *limiter, pat_str subject) {
    unsigned char digest[PAT__DIGEST_SIZE];
    pat__subject_id id;
    const pat_str shards = {(const char *)&limiter->shards, sizeof limiter->shards};
    pat__digest(digest, PAT__PARTS(shards, limiter->handle.name, PAT__LIT("{"), limiter->group,
                                   PAT__LIT("}"), subject));
    memcpy(id.words, digest, sizeof id.words);
    return id;
}

static uint64_t rule_of(const pat_ratelimit *limiter) {
    const int64_t settings[] = {
        limiter->algorithm, limiter->limit,    limiter->window_ms,           limiter->capacity,
        limiter->blocks,    limiter->block_ms, limiter->clock.now_ms != NULL};
    return pat__hash((pat_str){(const char *)settings, sizeof settings}) +
           (pat__limiter_adopts(limiter) ? pat__hash(limiter->key_template.text) : 0);
}

/* Equal for those limiters of one name that share what was spent. Never 0. */
static uint64_t tally_of(const pat_ratelimit *limiter) {
    return (uint64_t)limiter->window_ms << 8 | (uint64_t)limiter->algorithm;
}

/* It gives up rather than wait for ever: after a fork the holder may be gone, and then the bucket
 * is simply never used again. */
static bucket *lock_bucket(const pat_ratelimit *limiter, pat__subject_id id, int tries) {
    bucket *const place = &limiter->cache->buckets[id.words[0] % limiter->cache->bucket_count];
    while (atomic_exchange_explicit(&place->busy, true, memory_order_acquire)) {
        if (--tries == 0)
            return NULL;
        sched_yield();
    }
    return place;
}

static void unlock_bucket(bucket *place) {
    atomic_store_explicit(&place->busy, false, memory_order_release);
}

static bool concerns(const denial *entry, pat__subject_id id) {
    return entry->id.words[0] == id.words[0] && entry->id.words[1] == id.words[1];
}

bool pat__deny_cache_find(const pat_ratelimit *limiter, pat__subject_id id, int64_t cost,
                          int64_t now_ms, pat_verdict *verdict) {
    const uint64_t rule = rule_of(limiter);
    bucket *const place = lock_bucket(limiter, id, WAYS);
    denial entry = {0};
    if (!place)
        return false;
    for (size_t i = 0; i < WAYS; i++)
        if (concerns(&place->ways[i], id) && place->ways[i].rule == rule)
            entry = place->ways[i];
    unlock_bucket(place);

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
                          .rule = rule_of(limiter),
                          .summary = tally_of(limiter),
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
    bucket *const place = lock_bucket(limiter, id, WAYS);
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
    unlock_bucket(place);
}

/* A tally of 0 stands for all. */
static void drop(const pat_ratelimit *limiter, pat__subject_id id, uint64_t summary, int tries) {
    bucket *const place = lock_bucket(limiter, id, tries);
    if (!place)
        return;
    for (denial *way = place->ways; way < place->ways + WAYS; way++)
        if (concerns(way, id) && (summary == 0 || way->summary == summary))
            *way = (denial){0};
    unlock_bucket(place);
}

void pat__deny_cache_spent(const pat_ratelimit *limiter, pat__subject_id id) {
    drop(limiter, id, tally_of(limiter), WAYS);
}

void pat__deny_cache_forget(const pat_ratelimit *limiter, pat__subject_id id) {
    drop(limiter, id, 0, PATIENT_TRIES);
}
