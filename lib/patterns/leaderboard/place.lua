--#include patterns/leaderboard/order.lua
local rank_command = low and 'ZRANK' or 'ZREVRANK'

-- How many members are ranked above an element, and its rank. position may be nil.
local function place(element, score, position)
    if ranking == 'o' then
        position = position or call(rank_command, board, element)
        return position, position + 1
    end
    local above = count_better(board, score)
    return above, (levels and count_better(levels, score) or above) + 1
end
