-- A room is a sorted set of members, scored by the Unix time in ms at which each goes offline. ARGV[1] is
-- the caller's time in ms, or '' to use the server's.
--#defines now
local now
if ARGV[1] == '' then
    local time = redis.call('TIME')
    local us = time[2] + 0
    now = time[1] * 1000 + (us - us % 1000) / 1000
else
    now = ARGV[1] + 0
end
