--#include patterns/leaderboard/place.lua
--#include patterns/leaderboard/shown.lua
local pack = struct.pack

-- The board's size, for a member that is not on it. Otherwise that, how many are above, the rank and
-- the score, packed as doubles, and with ties by time the stamp.
local function standing(total, element, score)
    if not score then
        return total
    end
    local above, rank = place(element, score)
    local packed = pack('<dddd', total, above, rank, age and shown(score) or score)
    return stamps and packed .. element:sub(1, 16) or packed
end
