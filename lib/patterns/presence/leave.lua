#!lua flags=allow-oom
-- Takes a member offline.
--
-- KEYS[1]  the room
-- ARGV[1]  the caller's time in ms, or ''
-- ARGV[2]  the member
-- Reply    1 if it was online, else 0
--#include patterns/presence/includes/now.lua
--#include patterns/presence/includes/future.lua
local deadline = redis.call('ZSCORE', KEYS[1], ARGV[2])
if not deadline then
    return 0
end
redis.call('ZREM', KEYS[1], ARGV[2])
return deadline + 0 >= now + 1 and not future_limit(deadline) and 1 or 0
