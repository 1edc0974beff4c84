--#defines ms_to_next_tick
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua

-- How long until a schedule needs attention: 0 if one does now, nil if there is none.
local function ms_to_next_tick(time)
    local time_ms = math.floor(time / 1000)
    local next_ms = call('ZRANGEBYSCORE', ticks, '0', '+inf', 'WITHSCORES', 'LIMIT', '0', '1')[2]
    if next_ms and tonumber(call('ZRANGE', ticks, '0', '0', 'WITHSCORES')[2]) <= -time_ms - STEP_BACK_MS then
        return 0
    end
    return next_ms and math.max(next_ms - time_ms, 0)
end
