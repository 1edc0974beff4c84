--#defines extend, read_record, now, int
--#include patterns/session/includes/index.lua
--#include patterns/session/includes/lifetime.lua
-- Renews the session under the digest in ARGV[1], or else ends it. One that its index no longer
-- lists is ended too: the index may have been evicted, and logging out everywhere could not find it.
local function extend(key, index, record, listed_as)
    local entry = record.created .. listed_as
    local alive = (not index or redis.call('ZSCORE', index, entry)) and grant(key, index, record)
    if not alive then
        redis.call('DEL', key)
    end
    if index and (not alive or listed_as ~= ARGV[1]) then
        unlist(index, { entry })
    end
    return alive
end
