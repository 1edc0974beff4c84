#!lua flags=no-writes
-- Reads a page of a room. Heartbeats keep changing the order by score, so a room that needs several
-- pages is scanned, and the caller drops the members that have timed out.
--
-- KEYS[1]  the room
-- ARGV[1]  the caller's time in ms, or ''
-- ARGV[2]  the cursor
-- ARGV[3]  the size of a page
-- Reply    the time, how many are online, the next cursor, and an array of members and their deadlines
--#include core/includes/number.lua
--#include patterns/presence/includes/now.lua
local room, soonest = KEYS[1], int(now + 1)
local total = redis.call('ZCOUNT', room, soonest, '+inf')
if ARGV[2] == '0' and total <= ARGV[3] + 0 then
    return { now, total, 0, redis.call('ZRANGE', room, soonest, '+inf', 'BYSCORE', 'WITHSCORES') }
end
local page = redis.call('ZSCAN', room, ARGV[2], 'COUNT', ARGV[3])
return { now, total, page[1], page[2] }
