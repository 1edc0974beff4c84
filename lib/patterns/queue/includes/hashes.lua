--#defines add_to_hash
--#include patterns/queue/includes/indexing.lua
--#include patterns/queue/includes/key_names.lua

-- Stores list, which holds fields and values, in a hash that has size fields. Returns how many were new.
local function add_to_hash(key, size, list)
    local added = 0
    if size < INDEX_FROM and size + #list / 2 >= INDEX_FROM then
        added = call('HSET', key, list[1], string.rep('-', PADDING_SIZE))
    end
    return added + call('HSET', key, unpack(list))
end
