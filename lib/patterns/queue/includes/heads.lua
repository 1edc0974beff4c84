-- One job of an order key is its head, and is ready, delayed or leased like any other. The rest are in
-- waiting, where a reserve never looks: all with score 0, as the key's digest, their place and their id.
--#defines taken_keys, add_heads
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/state.lua

-- Returns a table in which those of a list of digests that have a head are true. The heads' records
-- decide, since a process of release 1.0 can remove a job, and then leaves it in heads.
local function taken_keys(orders)
    local head_ids, is_taken = {}, {}
    for _, id in ipairs(call_all('HMGET', heads, orders)) do
        head_ids[#head_ids + 1] = id or nil
    end
    for _, record in ipairs(call_all('HMGET', records, head_ids)) do
        if record and record:byte(STATE_AT) ~= 120 then -- 'x'
            is_taken[record:sub(ORDER_AT, ORDER_AT + ORDER_SIZE - 1)] = true
        end
    end
    return is_taken
end

-- Stores list, which holds digests and ids.
local function add_heads(list, head_count)
    if #list > 0 then
        add_to_hash(heads, head_count, list)
        if not guard then
            call('HSET', state, 'guard', 'heads')
        end
    end
end
