/* Which scripts have been loaded over one connection. */
#ifndef PAT__SCRIPT_CACHE_H
#define PAT__SCRIPT_CACHE_H

#include "core/script.h"

/* Zeroed, it is empty. */
typedef struct {
    uint64_t ids[512]; /* A hash table of SHA-1 prefixes. 0 is a free place. */
    size_t count;
    uint32_t epoch; /* How often the server was found to have forgotten them. */
} pat__script_cache;

/* Returns whether the script is new, in which case the caller must load it. */
bool pat__script_cache_add(pat__script_cache *cache, const pat__script *script);

/* Forgets all scripts, and begins a new epoch. */
void pat__script_cache_clear(pat__script_cache *cache);

#endif
