#!lua
--#batch
--#repeatable
-- KEYS: see keys.lua
-- ARGV: for each item its id, its payload, and the first 30 bytes of its record and then any delay in ms
-- Reply: for each item 1 if this push added the job, now or when it was first sent, else 0
--#include patterns/queue/changes.lua
local args, count = ARGV, #ARGV / 3
local ids, bodies, taken, at = {}, {}, {}, 0
for i = 1, count do
    ids[i] = args[3 * i - 2]
end
local results, pushed = call_all('HMGET', records, ids), pack('>I7', now)
for i = 1, count do
    local id, start, existing = ids[i], args[3 * i], results[i]
    if existing or taken[id] then
        results[i] = existing and sub(existing, 23, 30) == sub(start, 23, 30) and 1 or 0
    else
        local kind, stamp = 'r', next_stamp()
        if #start > 30 then
            kind, stamp, start = 'd', stamp + sub(start, 31) * 1000, sub(start, 1, 30)
        end
        local stamp_bytes = pack('>I7', stamp)
        put_in(id, kind, byte(start, 22), stamp, stamp_bytes)
        written[at + 1], written[at + 2] = id, start .. pushed .. stamp_bytes
        bodies[at + 1], bodies[at + 2] = id, args[3 * i - 1]
        taken[id], results[i], at = true, 1, at + 2
    end
end
call_all('HSET', payloads, bodies)
commit()
return results
