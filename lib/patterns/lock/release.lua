#!lua flags=allow-oom
--#batch
--#lone
--#option adopted
-- Frees locks, and wakes those who wait for them. A former holder wakes them too: its key may have gone
-- early, and the mark of the waiters with it, while they sleep until the lease would have ended.
--
-- KEYS[i]  item i's lock
-- ARGV[i]  its owner, a space and its fence
-- Reply    for each item 1 if it held the lock, else 0
local AWAITED = 33 -- '!', as the last byte of a lock's value
--#if adopted
--#include core/includes/wake.lua
--#include patterns/lock/includes/adopted.lua
--#include patterns/lock/includes/each_lease.lua
return each_lease(function(lock, expected)
    if not fence_of(lock, expected:match('^.* ')) then
        return 0
    end
    wake(lock)
    return redis.call('DEL', lock)
end)

--#elseif lone
local value, expected = redis.call('GET', KEYS[1]), ARGV[1]
if value ~= expected then
    --#include core/includes/wake.lua
    --#include patterns/lock/includes/is_owner.lua
    if not is_owner(value, expected) then
        wake(KEYS[1])
        return 0
    elseif value:byte(-1) == AWAITED then
        wake(KEYS[1])
    end
end
return redis.call('DEL', KEYS[1])

--#else
--#include core/includes/batch.lua
--#include core/includes/permission.lua
--#include core/includes/wake.lua
--#include patterns/lock/includes/is_owner.lua
--#include patterns/lock/includes/prefetch.lua
local fetched, freed, freed_count = prefetch(KEYS, #KEYS), { unpack(KEYS) }, 0
local reply = run_batch(#KEYS, nil, function(results, first)
    local keys, args, values, list, at = KEYS, ARGV, fetched, freed, freed_count -- Locals are faster.
    for i = first, #keys do
        local value, expected = values[i] or redis.call('GET', keys[i]), args[i]
        if value == expected or is_owner(value, expected) then
            if at == 0 then
                require_command('DEL', keys[i])
            end
            if value ~= expected and value:byte(-1) == AWAITED then
                wake(keys[i])
            end
            at = at + 1
            list[at] = keys[i]
            freed_count = at
            results[i] = 1
        else
            wake(keys[i])
            results[i] = 0
        end
    end
end)
-- Fewer are deleted if a lock was released twice. Only the first of those items held it.
if freed_count > 0 and redis.call('DEL', unpack(freed, 1, freed_count)) < freed_count then
    local seen = {}
    for i, lock in ipairs(KEYS) do
        if reply[i] == 1 then
            reply[i], seen[lock] = seen[lock] and 0 or 1, true
        end
    end
end
return reply
--#end
