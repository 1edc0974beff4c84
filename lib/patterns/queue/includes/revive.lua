--#defines revive
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/record.lua

-- Notes that a dead job starts anew, unless its payload was lost. Returns whether it does.
local function revive(id, record)
    local flags, order = extras_of(record)
    if bit.band(flags, NO_PAYLOAD) ~= 0 then
        return false
    end
    changes.restart(id, record, record:sub(1, STAMP_AT - 1) .. record:sub(PUSHED_AT, STAMP_AT - 1), order)
    return true
end
