#!lua
-- Sets a counter, but never over a key of another type.
-- KEYS: the counter
-- ARGV: the value, its expiry, 1 to leave a counter that exists
-- Reply: 1 if there was none, else 0
--#include core/includes/expiry.lua
local existed = redis.call('GET', KEYS[1])
if not existed or ARGV[3] ~= '1' then
    redis.call('SET', KEYS[1], ARGV[1])
    expire(KEYS[1], ARGV[2])
end
return existed and 0 or 1
