#include "patterns/ratelimit/subject_table.h"

#include "core/token.h"

#include <sched.h>

enum { DEFAULT_CAPACITY = 10000, MAX_CAPACITY = 100000000 };

pat__subject_id pat__subject_id_of(const pat_ratelimit *limiter, pat_str subject) {
    unsigned char digest[PAT__DIGEST_SIZE];
    pat__subject_id id;
    const pat_str shards = {(const char *)&limiter->shards, sizeof limiter->shards};
    pat__digest(digest, PAT__PARTS(shards, limiter->handle.name, PAT__LIT("{"), limiter->group,
                                   PAT__LIT("}"), subject));
    memcpy(id.words, digest, sizeof id.words);
    return id;
}

/* Where the buckets begin. They hold 64-bit numbers. */
enum { HEADER_SIZE = (sizeof(pat__subject_table) + 7) / 8 * 8 };

void *pat__subject_table_new(size_t capacity, size_t per_bucket, size_t bucket_size,
                             pat_error *err) {
    if (capacity > MAX_CAPACITY) {
        pat__error(err, PAT_EINVAL, "capacity is %zu; the limit is %d", capacity, MAX_CAPACITY);
        return NULL;
    }
    const size_t count = ((capacity ? capacity : DEFAULT_CAPACITY) + per_bucket - 1) / per_bucket;
    if (count > SIZE_MAX / 2 / bucket_size) {
        pat__out_of_memory(err);
        return NULL;
    }
    pat__subject_table *const table =
        pat__handle_new(HEADER_SIZE, count * bucket_size, "table", "", err);
    if (table) {
        table->bucket_count = count;
        table->bucket_size = bucket_size;
    }
    return table;
}

void *pat__subject_table_lock(pat__subject_table *table, pat__subject_id id, int tries) {
    void *const bucket = pat__handle_extra(table, HEADER_SIZE) +
                         (size_t)(id.words[0] % table->bucket_count) * table->bucket_size;
    while (atomic_exchange_explicit((atomic_bool *)bucket, true, memory_order_acquire)) {
        if (--tries == 0)
            return NULL;
        sched_yield();
    }
    return bucket;
}

void pat__subject_table_unlock(void *bucket) {
    atomic_store_explicit((atomic_bool *)bucket, false, memory_order_release);
}
