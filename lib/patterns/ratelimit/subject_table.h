/* A table of fixed size in which threads keep something for each subject: what the deny cache and
 * the fallback are made of. A subject has one bucket, which it shares with others. */
#ifndef PAT__SUBJECT_TABLE_H
#define PAT__SUBJECT_TABLE_H

#include "patterns/ratelimit/limiter.h"

/* A subject of a limiter's name. It is a SHA-256, so nobody can choose one that passes for another.
 */
typedef struct {
    uint64_t words[2];
} pat__subject_id;

pat__subject_id pat__subject_id_of(const pat_ratelimit *limiter, pat_str subject);

static inline bool pat__same_subject(pat__subject_id a, pat__subject_id b) {
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

/* The buckets follow it in memory. Each begins with an atomic_bool, which is its lock. */
typedef struct {
    pat__handle handle;
    size_t bucket_count, bucket_size;
} pat__subject_table;

/* Makes a zeroed bucket for each per_bucket of capacity (0: 10,000). Returns NULL after setting
 * err.
 */
void *pat__subject_table_new(size_t capacity, size_t per_bucket, size_t bucket_size,
                             pat_error *err);

enum { PAT__FEW_TRIES = 4, PAT__MANY_TRIES = 100000 };

/* Returns the subject's bucket, or NULL after so many tries. It does not wait for ever, since after
 * a fork the holder may be gone. */
void *pat__subject_table_lock(pat__subject_table *table, pat__subject_id id, int tries);
void pat__subject_table_unlock(void *bucket);

#endif
