#!lua flags=allow-oom
-- Takes a member offline.
-- KEYS: the room
-- ARGV: see now.lua; the member
-- Reply: 1 if it was online
--#include patterns/presence/includes/now.lua
local deadline = redis.call('ZSCORE', KEYS[1], ARGV[2])
redis.call('ZREM', KEYS[1], ARGV[2])
return deadline and deadline + 0 > now and 1 or 0
