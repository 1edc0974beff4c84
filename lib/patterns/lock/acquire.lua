#!lua
--#batch
--#lone
--#repeatable
-- Takes locks. A lock's value is its owner, a space and its fence, and then '!' once somebody waits.
--
-- KEYS[2i - 1]  item i's lock
-- KEYS[2i]      its fence counter
-- ARGV[1]       the lease in ms
-- ARGV[2]       '1' if the callers wait for a lock that is held
-- ARGV[2 + i]   item i's owner and a space
-- Reply         for each item its fence, or -(ttl_ms + 1) if another owner holds the lock
--#include core/includes/batch.lua
--#include core/includes/permission.lua
local call, keys, args, lease_ms = redis.call, KEYS, ARGV, ARGV[1]

-- The fence is the time in microseconds, unless a counter is ahead of that. So fences keep rising when
-- a counter is lost, and when the clock steps back. It stays text, as formatting numbers is slow.
local time = call('TIME')
local fence = #time[2] == 6 and time[1] .. time[2] or time[1] .. string.sub('00000', #time[2]) .. time[2]
require_command('MSET', keys[2], '')

--#if lone
local lock, counter, owner = keys[1], keys[2], args[3]
local last = call('GET', counter)
--#inline patterns/lock/includes/try_lock.lua
if held_result then
    return held_result
end
call('MSET', counter, fence)
return fence

--#else
-- A batch grants each resource at most once, so its grants can share a fence.
local count, raised, last_raised = #keys / 2, { unpack(keys) }, 0
for i = 1, count do
    raised[i] = keys[2 * i]
end
local lasts = call('MGET', unpack(raised, 1, count))
local reply = run_batch(count, nil, function(results, first)
    local at, known_fence, fence_number = last_raised
    for i = first, count do
        local lock, counter, owner = keys[2 * i - 1], keys[2 * i], args[2 + i]
        local last = lasts[i] or call('GET', counter) -- MGET hides a wrong type.
        --#inline patterns/lock/includes/try_lock.lua
        if held_result then
            results[i] = held_result
        else
            if fence ~= known_fence then
                known_fence, fence_number = fence, tonumber(fence)
            end
            results[i], raised[at + 1], at = fence_number, counter, at + 2
            last_raised = at
        end
    end
end)
for i = 2, last_raised, 2 do
    raised[i] = fence
end
if last_raised > 0 then
    call('MSET', unpack(raised, 1, last_raised))
end
return reply
--#end
