#!lua flags=allow-oom
--#batch
--#lone
-- Frees locks, and wakes those who wait for them.
--
-- KEYS[i]  item i's lock
-- ARGV[i]  its owner, a space and its fence
-- Reply    for each item 1 if it held the lock, else 0
local AWAITED = 33 -- '!', as the last byte of a lock's value
--#if lone
local value, expected = redis.call('GET', KEYS[1]), ARGV[1]
--#inline patterns/lock/includes/check_owner.lua
if not is_owner then
    return 0
end
if value ~= expected and value:byte(-1) == AWAITED then
    --#include core/includes/wake.lua
    wake(KEYS[1])
end
return redis.call('DEL', KEYS[1])

--#else
--#include core/includes/batch.lua
--#include core/includes/wake.lua
local values, freed, freed_count = redis.call('MGET', unpack(KEYS)), { unpack(KEYS) }, 0
local reply = run_batch(#KEYS, nil, function(results, first)
    local keys, args = KEYS, ARGV
    for i = first, #keys do
        local value, expected = values[i] or redis.call('GET', keys[i]), args[i] -- MGET hides a wrong type.
        --#inline patterns/lock/includes/check_owner.lua
        if is_owner then
            freed_count = freed_count + 1
            freed[freed_count] = keys[i]
            if value ~= expected and value:byte(-1) == AWAITED then
                wake(keys[i])
            end
        end
        results[i] = is_owner and 1 or 0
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
