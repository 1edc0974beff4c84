--#include patterns/queue/changes.lua
local function revive(id, record)
    local priority, _, bytes, pushed = read('<dddd', record, 22)
    put(id, record, 'r', record:sub(2, 21), priority, 0, bytes, pushed, next_stamp())
end
