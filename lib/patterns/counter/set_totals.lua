#!lua
-- Sets named totals.
--
-- KEYS[1]    the hash
-- ARGV[1]    an expiry: see core/includes/expiry.lua
-- ARGV[2]    1 if it replaces the hash's expiry, 0 if it is only for a hash that has none
-- ARGV[3..]  names and values
-- Reply      how many totals are new
--#include core/includes/expiry.lua
local key, when, replaces = KEYS[1], ARGV[1], ARGV[2] == '1'
if replaces then
    require_expire(key, when)
end
local new_expiry = replaces and when or prepare_expiry(key, when)
local created = redis.call('HSET', key, unpack(ARGV, 3))
if new_expiry then
    expire(key, new_expiry)
end
return created
