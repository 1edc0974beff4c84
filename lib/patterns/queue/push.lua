#!lua
--#batch
--#repeatable
-- KEYS: see keys.lua
-- ARGV: for each item its id, its payload, and its token (8 bytes), priority (1) and delay in ms
-- Reply: for each item 1 if this push added the job, now or when it was first sent, else 0
--#include patterns/queue/changes.lua
local ids, results, bodies, taken = {}, {}, {}, {}
for i = 1, #ARGV / 3 do
    ids[i] = ARGV[3 * i - 2]
end
local existing = call_all('HMGET', records, ids)
for i, id in ipairs(ids) do
    local payload, details = ARGV[3 * i - 1], ARGV[3 * i]
    local token = details:sub(1, 8)
    if existing[i] or taken[id] then
        results[i] = existing[i] and existing[i]:sub(2, 9) == token and 1 or 0
    else
        local delay, at = #details > 9 and details:sub(10) * 1000 or 0, #bodies
        put(id, nil, delay > 0 and 'd' or 'r', token .. '------------', details:byte(9), 0, #payload, now,
            next_stamp() + delay)
        taken[id], results[i], bodies[at + 1], bodies[at + 2] = true, 1, id, payload
    end
end
call_all('HSET', payloads, bodies)
commit()
return results
