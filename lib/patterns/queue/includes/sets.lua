-- Adding to the queue's hashes and sorted sets.
--
-- The server keeps a small hash or sorted set as a listpack, which it scans for each lookup. With a few
-- hundred jobs that would be most of a script's cost. One long element makes the server convert the key
-- to an indexed encoding, which stays when the element is gone.
--#defines INDEX_FROM, PADDING_SIZE, add_to_hash, add_to_set, ready_score
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/keys.lua
local INDEX_FROM = 24 -- elements
local PADDING_SIZE = 129 -- longer than any id

-- Stores list, which holds ids and values, in records or payloads. Returns how many ids were new.
local function add_to_hash(key, list)
    local added = 0
    if job_count < INDEX_FROM and job_count + #list / 2 >= INDEX_FROM then
        added = call('HSET', key, list[1], string.rep('-', PADDING_SIZE))
    end
    return added + call('HSET', key, unpack(list))
end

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
