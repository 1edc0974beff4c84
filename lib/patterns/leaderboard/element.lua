--#include patterns/leaderboard/board.lua
-- What stands for member in the sorted set, or false.
local function element_of(member)
    if not stamps then
        return member
    end
    local stamp = call('HGET', stamps, member)
    return stamp and stamp .. member
end
