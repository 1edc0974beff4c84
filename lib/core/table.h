/* An intrusive hash table. The caller hashes and compares its own keys. */
#ifndef PAT__TABLE_H
#define PAT__TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pat__table_entry {
    struct pat__table_entry *next; /* In the same bucket. */
    uint64_t hash;
} pat__table_entry;

/* Zeroed, it is empty. Free buckets when it is no longer needed. */
typedef struct {
    pat__table_entry **buckets;
    size_t bucket_count, count;
} pat__table;

/* The first entry of the bucket that holds all entries with this hash, or NULL. */
static inline pat__table_entry *pat__table_bucket(const pat__table *table, uint64_t hash) {
    return table->count > 0 ? table->buckets[hash % table->bucket_count] : NULL;
}

/* Returns false if memory is out. */
bool pat__table_add(pat__table *table, pat__table_entry *entry, uint64_t hash);

/* entry must be in the table. */
void pat__table_remove(pat__table *table, const pat__table_entry *entry);

#endif
