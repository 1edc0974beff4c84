--#defines add_to_hash
--#include patterns/queue/includes/indexing.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua

-- Stores list, which holds ids and values, in records or payloads. Returns how many ids were new.
local function add_to_hash(key, list)
    local added = 0
    if job_count < INDEX_FROM and job_count + #list / 2 >= INDEX_FROM then
        added = call('HSET', key, list[1], string.rep('-', PADDING_SIZE))
    end
    return added + call('HSET', key, unpack(list))
end
