#!lua
--#batch
--#repeatable
-- KEYS: a semaphore for each item
-- ARGV: the lease in ms, whether the callers wait (not used), the permits; then an owner for each item
-- Reply: for each item 0 if granted, or -1 less the ms until a permit expires
--#include patterns/lock/grant.lua
return for_each_permit(function(key, owner)
    local total, expired = redis.call('ZCARD', key), redis.call('ZCOUNT', key, '-inf', int(now))
    if total - expired >= tonumber(ARGV[3]) and not holds(key, owner) then
        local freeing = int(total - ARGV[3])
        return -1 - (redis.call('ZRANGE', key, freeing, freeing, 'WITHSCORES')[2] - now)
    end
    grant(key, owner)
    -- Only now, as an emptied key cannot be touched again while its slot migrates.
    expired = expired > 0 and math.min(redis.call('ZCOUNT', key, '-inf', int(now)), 100) or 0
    if expired > 0 then
        redis.call('ZREMRANGEBYRANK', key, 0, expired - 1)
    end
    return 0
end)
