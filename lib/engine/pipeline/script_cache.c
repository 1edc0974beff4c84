#include "engine/pipeline/script_cache.h"

static void empty(pat__script_cache *cache) {
    memset(cache->ids, 0, sizeof cache->ids);
    cache->count = 0;
}

bool pat__script_cache_add(pat__script_cache *cache, const pat__script *script) {
    const size_t size = PAT__COUNT(cache->ids);
    uint64_t digits[2];
    memcpy(digits, script->sha, sizeof digits);
    const uint64_t id = (digits[0] * 31 + digits[1]) * UINT64_C(0x9e3779b97f4a7c15) | 1;
    if (cache->count > size * 3 / 4)
        empty(cache);
    size_t at = (size_t)(id >> 40) % size;
    for (; cache->ids[at] != 0; at = (at + 1) % size)
        if (cache->ids[at] == id)
            return false;
    cache->ids[at] = id;
    cache->count++;
    return true;
}

void pat__script_cache_clear(pat__script_cache *cache) {
    empty(cache);
    cache->epoch++;
}
