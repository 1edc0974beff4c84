--#include patterns/queue/changes.lua
-- Commits, and drops the oldest dead jobs beyond most, if any have just died.
local function commit_and_bury(most)
    local died = added.x and #added.x / 2
    commit()
    local excess = died and math.min(call('ZCARD', dead) - most, died + 100) or 0
    if excess > 0 then
        for _, id in ipairs(call('ZRANGE', dead, 0, excess - 1)) do
            erase(id, 'x')
        end
        commit()
    end
end
