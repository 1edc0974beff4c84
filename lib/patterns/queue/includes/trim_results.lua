-- Workers remove expired results a few at a time. Both keys expire with the last, in case no worker runs.
--#defines remove_expired, TRIM_STEP
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/key_names.lua
local TRIM_STEP = 500

local function remove_expired(time)
    local old = call('ZRANGEBYSCORE', finished, '-inf', string.format('%d', time), 'LIMIT', '0', TRIM_STEP)
    call_all('ZREM', finished, old)
    call_all('HDEL', results, old)
end
