#!lua flags=allow-oom
--#batch
--#repeatable
-- KEYS: a lock for each item
-- ARGV: the lease in ms; then an owner for each item
-- Reply: for each item 1 if it holds the lock, else 0
--#include patterns/lock/owned.lua
local reply, owned = find_owned(false)
for _, lock in ipairs(owned) do
    redis.call('PEXPIRE', lock, ARGV[1], 'GT')
end
return reply
