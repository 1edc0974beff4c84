#!lua flags=no-writes
-- KEYS: the room
-- ARGV: see now.lua
-- Reply: how many are online
--#include core/includes/number.lua
--#include patterns/presence/includes/now.lua
return redis.call('ZCOUNT', KEYS[1], int(now + 1), '+inf')
