--#defines pushed_record
--#needs now
--#include patterns/queue/includes/record.lua

-- Turns the request of a push into a record for changes.start().
local function pushed_record(request)
    local delay_ms = tonumber(request:sub(PUSHED_AT)) or 0
    return request:sub(1, PUSHED_AT - 1) .. struct.pack('>I7I7', now, now + delay_ms * 1000)
end
