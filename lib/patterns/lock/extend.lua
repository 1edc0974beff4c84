#!lua flags=allow-oom
--#batch
--#lone
--#repeatable
-- Starts the leases of locks again.
--
-- KEYS[i]      item i's lock
-- ARGV[1]      the lease in ms
-- ARGV[1 + i]  item i's owner, a space and its fence
-- Reply        for each item 1 if it holds the lock, else 0
--#if lone
local value, expected = redis.call('GET', KEYS[1]), ARGV[2]
--#inline patterns/lock/includes/check_owner.lua
if is_owner then
    redis.call('PEXPIRE', KEYS[1], ARGV[1], 'GT')
end
return is_owner and 1 or 0

--#else
--#include core/includes/batch.lua
local values = redis.call('MGET', unpack(KEYS))
return run_batch(#KEYS, nil, function(results, first)
    local call, keys, args = redis.call, KEYS, ARGV
    for i = first, #keys do
        local value, expected = values[i] or call('GET', keys[i]), args[1 + i] -- MGET hides a wrong type.
        --#inline patterns/lock/includes/check_owner.lua
        if is_owner then
            call('PEXPIRE', keys[i], args[1], 'GT')
        end
        results[i] = is_owner and 1 or 0
    end
end)
--#end
