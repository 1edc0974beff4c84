-- The range of the deadlines of those who are online. KEYS[1] is the room, and ARGV[2] the handle's time to live for
-- rooms: only a room that lives longer can have deadlines from the future.
--#defines soonest, latest
--#include patterns/presence/includes/now.lua
local soonest, latest = string.format('%d', now + 1), '+inf'
do
    local ttl = redis.pcall('PTTL', KEYS[1])
    if type(ttl) == 'number' and ttl > ARGV[2] + 0 then
--#inline patterns/presence/includes/future.lua
        local limit = future_limit(latest_deadline(KEYS[1]))
        latest = limit and string.format('%d', limit) or latest
    end
end
