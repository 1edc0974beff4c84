#!lua flags=no-writes
-- Reads a page of a room. Heartbeats keep changing the order by score, so a room that needs several
-- pages is scanned, and the caller drops the members that have timed out.
--
-- KEYS[1]  the room
-- ARGV[1]  the caller's time in ms, or ''
-- ARGV[2]  a room's time to live in ms
-- ARGV[3]  the cursor
-- ARGV[4]  the size of a page
-- Reply    the time, how many are online, the next cursor, and an array of members and their deadlines
--#include patterns/presence/includes/now.lua
--#include patterns/presence/includes/online.lua
local room = KEYS[1]
local total = redis.call('ZCOUNT', room, soonest, latest)
if ARGV[3] == '0' and total <= ARGV[4] + 0 then
    return { now, total, 0, redis.call('ZRANGE', room, soonest, latest, 'BYSCORE', 'WITHSCORES') }
end
local page = redis.call('ZSCAN', room, ARGV[3], 'COUNT', ARGV[4])
return { now, total, page[1], page[2] }
