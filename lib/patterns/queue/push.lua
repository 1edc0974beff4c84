#!lua
--#batch
--#lone
--#repeatable
-- Adds jobs.
--
-- KEYS          see includes/key_names.lua
-- ARGV[3i - 2]  item i's id
-- ARGV[3i - 1]  its payload
-- ARGV[3i]      its request: its record up to PUSHED_AT, and then its delay in ms, if it has one
-- Reply         for each item, 1 if this push added the job, now or when it was first sent, else 0
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/results.lua
--#include patterns/queue/includes/same_push.lua
--#include patterns/queue/includes/sets.lua
local now = server_us()
--#include patterns/queue/includes/stamps.lua
local args, pack, sub = ARGV, struct.pack, string.sub
local pushed = pack('>I7', now)

--#if lone
local id, request, stamp = args[1], args[3], first_free_stamp
local existing = call('HMGET', records, id)[1] or unexpired(call('HMGET', results, id)[1], now)
if existing then
    return result_if_same_push(existing, request)
end
--#inline patterns/queue/includes/new_job.lua
require_command('ZADD', ready, '0', '')
add_to_hash(payloads, { id, args[2] })
add_to_hash(records, { id, record })
add_to_set(due and delayed or ready, due and delayed_count or ready_count, { score, member })
save_state(stamp, true)
return 1

--#else
--#include patterns/queue/includes/all_or_each.lua
-- The counts and the stamp are valid for every run: if the ACL refuses one new job, it refuses them all.
return all_or_each(#args / 3, function(first, count)
    local ids, before = { unpack(args, 1, count) }, 3 * first - 3 -- Allocates the list at its full size.
    for i = 1, count do
        ids[i] = args[before + 3 * i - 2]
    end
    local replies, done = call('HMGET', records, unpack(ids)), call('HMGET', results, unpack(ids))
    local new_records, new_payloads, new_ready, new_delayed, seen = {}, {}, {}, {}, {}
    local stamp, at = first_free_stamp - 1, 0

    for i = 1, count do
        local id, request = ids[i], args[before + 3 * i]
        local existing = replies[i] or done[i] and unexpired(done[i], now)
        if existing or seen[id] then
            replies[i] = existing and result_if_same_push(existing, request) or 0
        else
            stamp, at, seen[id], replies[i] = stamp + 1, at + 2, true, 1
            --#inline patterns/queue/includes/new_job.lua
            new_records[at - 1], new_records[at] = id, record
            new_payloads[at - 1], new_payloads[at] = id, args[before + 3 * i - 1]
            local list = due and new_delayed or new_ready
            list[#list + 1], list[#list + 2] = score, member
        end
    end

    if at > 0 then
        require_command('ZADD', ready, '0', '')
        add_to_hash(payloads, new_payloads)
        add_to_hash(records, new_records)
        add_to_set(ready, ready_count, new_ready)
        add_to_set(delayed, delayed_count, new_delayed)
        save_state(stamp, true)
    end
    return replies
end)
--#end
