#!lua flags=allow-oom
--#batch
--#repeatable
-- KEYS: a semaphore for each item
-- ARGV: the lease in ms; then an owner for each item
-- Reply: for each item 1 if it holds a permit, else 0
--#include patterns/lock/grant.lua
return for_each_permit(function(key, owner)
    if not holds(key, owner) then
        return 0
    end
    grant(key, owner)
    return 1
end)
