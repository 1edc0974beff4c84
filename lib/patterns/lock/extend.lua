#!lua flags=allow-oom
--#batch
--#lone
--#repeatable
--#option adopted
-- Starts the leases of locks again. If one has ended, it wakes the waiters: see release.lua.
--
-- KEYS[i]      item i's lock
-- ARGV[1]      the lease in ms
-- ARGV[1 + i]  item i's owner, a space and its fence
-- Reply        for each item 1 if it holds the lock, else 0
--#if adopted
--#include patterns/lock/includes/adopted.lua
--#include patterns/lock/includes/each_lease.lua
return each_lease(function(lock, expected)
    if not fence_of(lock, expected:match('^.* ')) then
        return 0
    end
    redis.call('PEXPIRE', lock, ARGV[1], 'GT')
    return 1
end)

--#else
--#include patterns/lock/includes/is_owner.lua
local function extend(lock, value, expected)
    if value ~= expected and not is_owner(value, expected) then
        --#include core/includes/wake.lua
        wake(lock)
        return 0
    end
    redis.call('PEXPIRE', lock, ARGV[1], 'GT')
    return 1
end

--#if lone
return extend(KEYS[1], redis.call('GET', KEYS[1]), ARGV[2])
--#else
--#include core/includes/batch.lua
--#include patterns/lock/includes/prefetch.lua
local values = prefetch(KEYS, #KEYS)
return run_batch(#KEYS, nil, function(results, first)
    local keys, args = KEYS, ARGV
    for i = first, #keys do
        results[i] = extend(keys[i], values[i] or redis.call('GET', keys[i]), args[1 + i])
    end
end)
--#end
--#end
