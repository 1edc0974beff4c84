#!lua flags=no-writes
-- Counts the jobs. A delayed job that is due counts as ready.
--
-- KEYS   see includes/keys.lua
-- Reply  ready, delayed, leased, dead, and the ms that the oldest ready job has waited
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/keys.lua
local now = server_us()
local due = delayed_count > 0 and call('ZCOUNT', delayed, '-inf', int(now)) or 0
local oldest = due > 0 and tonumber(call('ZRANGE', delayed, '0', '0', 'WITHSCORES')[2]) or now
-- Look at the first job of each priority, which is its oldest.
local first = ready_count > 0 and call('ZRANGE', ready, '0', '0', 'WITHSCORES') or {}
while first[1] do
    oldest = math.min(oldest, (struct.unpack('>I7', first[1])))
    first = call('ZRANGEBYSCORE', ready, '(' .. first[2], '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
end
return { ready_count + due, delayed_count - due, leased_count, dead_count, math.floor((now - oldest) / 1000) }
