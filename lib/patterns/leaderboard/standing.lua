--#include patterns/leaderboard/place.lua
--#include patterns/leaderboard/shown.lua
-- The board's size; then for a member that is on it: how many are above, rank, score, and with ties
-- by time its stamp.
local function standing(total, element, score)
    if not score then
        return { total }
    end
    local above, rank = place(element, score)
    return { total, above, rank, shown(score), stamps and element:sub(1, 16) or nil }
end
