#!lua flags=allow-oom
--#batch
-- KEYS: a semaphore for each item
-- ARGV: the lease, which is not used; then an owner for each item
-- Reply: for each item 1 if it held a permit, else 0
--#include core/includes/wake.lua
--#include patterns/lock/permits.lua
return for_each_permit(function(key, owner)
    if not holds(key, owner) then
        return 0
    end
    wake(key)
    redis.call('ZREM', key, owner)
    return 1
end)
