#!lua flags=no-writes
-- KEYS: see keys.lua
-- Reply: ready, delayed, leased, dead, the ms that the oldest ready job has waited
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/queue/keys.lua
local now = server_us()
local due = call('ZCOUNT', delayed, '-inf', int(now))
local oldest = due > 0 and tonumber(call('ZRANGE', delayed, 0, 0, 'WITHSCORES')[2]) or now
-- Each priority has its oldest at its head.
local head = call('ZRANGE', ready, 0, 0, 'WITHSCORES')
while head[1] do
    oldest = math.min(oldest, (struct.unpack('>I7', head[1])))
    head = call('ZRANGEBYSCORE', ready, '(' .. head[2], '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
end
return { size.ready + due, size.delayed - due, size.leased, size.dead, math.floor((now - oldest) / 1000) }
