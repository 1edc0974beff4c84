-- A block is a string that holds when it ends, in ms, or -1 if it never does.
--#include core/includes/number.lua
local function write_block(key, now, duration, least_ttl)
    local text = duration < 0 and '-1' or int(now + duration)
    if duration < 0 then
        redis.call('SET', key, text)
    else
        redis.call('SET', key, text, 'PX', int(math.max(duration, least_ttl)))
    end
    return text
end
