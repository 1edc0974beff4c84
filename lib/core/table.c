#include "core/table.h"

#include <stdlib.h>

static void insert(pat__table *table, pat__table_entry *entry) {
    pat__table_entry **const bucket = &table->buckets[entry->hash % table->bucket_count];
    entry->next = *bucket;
    *bucket = entry;
}

static bool grow(pat__table *table) {
    const pat__table old = *table;
    const size_t bucket_count = old.bucket_count * 2 + 16;
    pat__table_entry **const buckets = calloc(bucket_count, sizeof(pat__table_entry *));
    if (!buckets)
        return false;
    *table = (pat__table){buckets, bucket_count, old.count};
    for (size_t i = 0; i < old.bucket_count; i++)
        for (pat__table_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            insert(table, entry);
        }
    free(old.buckets);
    return true;
}

bool pat__table_add(pat__table *table, pat__table_entry *entry, uint64_t hash) {
    if (table->count == table->bucket_count && !grow(table))
        return false;
    entry->hash = hash;
    insert(table, entry);
    table->count++;
    return true;
}

void pat__table_remove(pat__table *table, const pat__table_entry *entry) {
    pat__table_entry **place = &table->buckets[entry->hash % table->bucket_count];
    while (*place != entry)
        place = &(*place)->next;
    *place = entry->next;
    table->count--;
}
