#!lua
--#repeatable
-- The last step of a merge: adds the partial result of merge_step.lua, and the remaining sources, to a
-- stored HyperLogLog.
--
-- KEYS[1]       a scratch key
-- KEYS[2..N-1]  the sources
-- KEYS[N]       the target
-- ARGV[1]       the partial result, or ''
-- ARGV[2]       the expiry of a new target: see core/includes/decode_expiry.lua
-- Reply         the target's estimate
--#include core/includes/expiry.lua
--#include core/includes/permission.lua
--#include patterns/uniques/includes/scratch.lua
return with_scratch(KEYS[1], ARGV[1], function()
    local target = KEYS[#KEYS]
    if redis.call('EXISTS', unpack(KEYS)) == 0 then
        return 0
    end
    require_command('PFCOUNT', target)
    local needs_expiry = prepare_expiry(target, ARGV[2])
    redis.call('PFMERGE', target, unpack(KEYS, 1, #KEYS - 1))
    if needs_expiry then
        expire(target, ARGV[2])
    end
    return redis.call('PFCOUNT', target)
end)
