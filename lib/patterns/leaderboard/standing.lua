--#include patterns/leaderboard/place.lua
--#include patterns/leaderboard/shown.lua
local pack = struct.pack

-- The board's size, for a member that is not on it. Otherwise these as doubles: that size, and how many
-- are above the member, negated less one if its dense rank follows; then with ties by time an '@' and its
-- stamp; then its score, which is cheaper to leave as text.
local function standing(total, element, score)
    if not score then
        return total
    elseif ranking == 'o' and not (stamps or age) then
        return pack('<ddc0', total, call(rank_command, board, element), score)
    end
    local above, rank = place(element, score)
    local rest = stamps and '@' .. element:sub(1, 16) .. shown(score) or shown(score)
    return levels and pack('<dddc0', total, -1 - above, rank, rest) or pack('<ddc0', total, above, rest)
end
