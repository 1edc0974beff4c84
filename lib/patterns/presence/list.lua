#!lua flags=no-writes
-- Reads a page of a room. Heartbeats keep changing the order by score, so several pages come from a
-- scan, and the caller drops those who have timed out.
-- KEYS: the room
-- ARGV: see now.lua; the cursor, the size of a page
-- Reply: the time, how many are online, the next cursor, then a list of members and deadlines
--#include core/includes/number.lua
--#include patterns/presence/includes/now.lua
local room, soonest = KEYS[1], int(now + 1)
local total = redis.call('ZCOUNT', room, soonest, '+inf')
if ARGV[2] == '0' and total <= ARGV[3] + 0 then
    return { now, total, 0, redis.call('ZRANGE', room, soonest, '+inf', 'BYSCORE', 'WITHSCORES') }
end
local page = redis.call('ZSCAN', room, ARGV[2], 'COUNT', ARGV[3])
return { now, total, page[1], page[2] }
