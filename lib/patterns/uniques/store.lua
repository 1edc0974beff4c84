#!lua
--#repeatable
-- Merges the sketch of merge_step.lua, and the remaining sources, into a stored count.
-- KEYS: a scratch key, the sources, the stored count
-- ARGV: the sketch or '', the expiry of a new key
-- Reply: the estimate
--#include core/includes/expiry.lua
--#include patterns/uniques/includes/scratch.lua
return with_sketch(function()
    local target = KEYS[#KEYS]
    if redis.call('EXISTS', unpack(KEYS)) == 0 then
        return 0
    end
    redis.call('PFMERGE', target, unpack(KEYS, 1, #KEYS - 1))
    expire_new(target, ARGV[2])
    return redis.call('PFCOUNT', target)
end)
