#!lua
--#batch
--#lone
--#repeatable
-- Adds jobs.
--
-- KEYS          see includes/keys.lua
-- ARGV[3i - 2]  item i's id
-- ARGV[3i - 1]  its payload
-- ARGV[3i]      its record up to PUSHED_AT; then its delay in ms, unless the push has no options
-- Reply         for each item, 1 if this push added the job, now or when it was first sent, else 0
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
local now = server_us()
--#include patterns/queue/includes/stamps.lua
local args, pack, sub = ARGV, struct.pack, string.sub
local pushed = pack('>I7', now)

--#if lone
local id, head, stamp = args[1], args[3], first_free_stamp
local existing = call('HMGET', records, id)[1]
if existing then
    return sub(existing, PUSH_TOKEN_AT, PUSHED_AT - 1) == sub(head, PUSH_TOKEN_AT, PUSHED_AT - 1) and 1 or 0
end
--#inline patterns/queue/includes/new_job.lua
local first_id, added = id, 1
--#inline patterns/queue/includes/begin_push.lua
call('HSET', payloads, id, args[2])
call('HSET', records, id, record)
if due then
    add_to_set(delayed, delayed_count, { string.format('%d', due), id })
else
    add_to_set(ready, ready_count, { score, stamp_bytes .. id })
end
save_state(stamp, true)
return 1

--#else
-- The lists begin as copies of ARGV, which is the cheapest way to allocate them at their full size.
local count = #args / 3
local ids = { unpack(args, 1, count) }
for i = 2, count do
    ids[i] = args[3 * i - 2]
end
local results = call('HMGET', records, unpack(ids))
local new_records, new_payloads = { unpack(args, 1, 2 * count) }, { unpack(args, 1, 2 * count) }
local new_ready, new_delayed, seen = { unpack(args, 1, 2 * count) }, {}, {}
local last, last_ready = 0, 0 -- How much of those lists is filled.
local stamp = first_free_stamp - 1

for i = 1, count do
    local id, head, existing = ids[i], args[3 * i], results[i]
    if existing or seen[id] then
        local token = sub(head, PUSH_TOKEN_AT, PUSHED_AT - 1)
        results[i] = existing and sub(existing, PUSH_TOKEN_AT, PUSHED_AT - 1) == token and 1 or 0
    else
        if #head >= PUSHED_AT then -- Without options the id is random, so no other item has it.
            seen[id] = true
        end
        stamp, last, results[i] = stamp + 1, last + 2, 1
        --#inline patterns/queue/includes/new_job.lua
        new_records[last - 1], new_records[last] = id, record
        new_payloads[last - 1], new_payloads[last] = id, args[3 * i - 1]
        if due then
            new_delayed[#new_delayed + 1], new_delayed[#new_delayed + 2] = string.format('%d', due), id
        else
            last_ready = last_ready + 2
            new_ready[last_ready - 1], new_ready[last_ready] = score, stamp_bytes .. id
        end
    end
end
for i = 2 * count, last_ready + 1, -1 do
    new_ready[i] = nil
end

if last > 0 then
    local first_id, added = new_records[1], last / 2
    --#inline patterns/queue/includes/begin_push.lua
    call('HSET', payloads, unpack(new_payloads, 1, last))
    call('HSET', records, unpack(new_records, 1, last))
    add_to_set(ready, ready_count, new_ready)
    add_to_set(delayed, delayed_count, new_delayed)
    save_state(stamp, true)
end
return results
--#end
