#!lua
-- Sets named totals.
-- KEYS: the hash
-- ARGV: the expiry of a new key, the hash's own life in ms or 0, then names and values
-- Reply: how many totals are new
--#include core/includes/expiry.lua
local created = redis.call('HSET', KEYS[1], unpack(ARGV, 3))
if ARGV[2] == '0' then
    expire_new(KEYS[1], ARGV[1])
else
    redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return created
