-- Adding to the queue's sorted sets.
--#defines add_to_set, ready_score
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/indexing.lua
--#include patterns/queue/includes/key_names.lua

-- Adds list, which holds scores and members, to a set that has size elements.
local function add_to_set(key, size, list)
    if size < INDEX_FROM and size + #list / 2 >= INDEX_FROM and redis.acl_check_cmd('ZREM', key, '') then
        local padding = string.rep('-', PADDING_SIZE)
        call('ZADD', key, '0', padding)
        call_all('ZADD', key, list)
        call('ZREM', key, padding)
    else
        call_all('ZADD', key, list)
    end
end

local function ready_score(priority)
    return priority == 0 and '0' or string.format('%d', -priority)
end
