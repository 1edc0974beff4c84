#!lua flags=allow-oom
--#batch
-- KEYS: a lock for each item
-- ARGV: the lease, which is not used; then an owner for each item
-- Reply: for each item 1 if it held the lock, else 0
--#include core/wake.lua
--#include patterns/lock/owned.lua
return for_each_owned(function(lock, value)
    if value:sub(-1) == '!' then
        wake(lock)
    end
    redis.call('DEL', lock)
end)
