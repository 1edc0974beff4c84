#!lua
--#batch
--#lone
--#repeatable
--#option adopted
-- Takes locks. A lock's value is its owner, a space and its fence, and then '!' once somebody waits.
-- An adopted lock never gets the '!': its value may be another program's, whatever it looks like.
--
-- KEYS[2i - 1]  item i's lock
-- KEYS[2i]      its fence counter
-- ARGV[1]       the lease in ms
-- ARGV[2]       '1' if the callers wait for a lock that is held
-- ARGV[2 + i]   item i's owner and a space
-- Reply         for each item its fence, or -(ttl_ms + 1) if another owner holds the lock. In a batch,
--               0 stands for the fence that follows the items
--#include core/includes/batch.lua
--#include core/includes/permission.lua
--#if adopted
--#include patterns/lock/includes/adopted.lua
--#end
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
--#include patterns/lock/includes/prefetch.lua
-- A batch grants each resource at most once, so its grants can share a fence.
local count, raised, last_raised = #keys / 2, { unpack(keys) }, 0 -- The arguments of MSET.
for i = 1, count do
    raised[i] = keys[2 * i]
end
local fetched, common_fence = prefetch(raised, count), fence
local reply = run_batch(count, tonumber(common_fence), function(results, first)
    local names, owners, lasts, list, at = keys, args, fetched, raised, last_raised -- Locals are faster.
    for i = first, count do
        local lock, counter, owner = names[i + i - 1], names[i + i], owners[2 + i]
        local last = lasts[i] or call('GET', counter)
        --#inline patterns/lock/includes/try_lock.lua
        if held_result then
            results[i] = held_result
        else
            at = at + 2
            results[i] = fence == common_fence and 0 or fence
            list[at - 1] = counter
            list[at] = fence
            last_raised = at
        end
    end
end)
if last_raised > 0 then
    call('MSET', unpack(raised, 1, last_raised))
end
return reply
--#end
