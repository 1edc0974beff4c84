--#include patterns/queue/changes.lua
local function revive(id, record)
    move(id, record, 'r', 0, next_stamp())
end
