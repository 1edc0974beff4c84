#!lua
--#repeatable
-- The last step of a merge: adds the partial result of merge_step.lua, and the remaining sources, to a
-- stored HyperLogLog.
--
-- KEYS[1]       a scratch key
-- KEYS[2..N-1]  the sources, or a scratch key for each
-- KEYS[N]       the target
-- ARGV[1]       the expiry of a new target: see prepare_expiry() in core/includes/expiry.lua
-- ARGV[2]       the partial result, or ''
-- ARGV[3..]     if the sources are scratch keys: what each source holds, or ''
-- Reply         the target's estimate
--#include core/includes/expiry.lua
--#include core/includes/permission.lua
--#include patterns/uniques/includes/scratch.lua
return with_scratch(2, function()
    local target = KEYS[#KEYS]
    if redis.call('EXISTS', unpack(KEYS)) == 0 then
        return 0
    end
    require_command('PFCOUNT', target)
    local new_expiry = prepare_expiry(target, ARGV[1])
    redis.call('PFMERGE', target, unpack(KEYS, 1, #KEYS - 1))
    if new_expiry then
        expire(target, new_expiry)
    end
    return redis.call('PFCOUNT', target)
end)
