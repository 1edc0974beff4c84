-- A standing is the board's size, as an integer, if the member is not on the board. Otherwise it is a
-- string of four packed doubles: the size, how many members are ranked above, the rank and the score.
-- On a stamped board the member's stamp follows them.
--#defines standing
--#needs size
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/rank_of.lua
--#if ordinal
--#include patterns/leaderboard/includes/rank_command.lua
--#end
--#if decays
--#include patterns/leaderboard/includes/decayed_text.lua
--#end

-- stored is the element's stored score, or false.
local function standing(element, stored) -- luacheck: ignore 212/element
    if not stored then
        return size
    end
--#if ordinal
    local above = call(rank_command, board, element)
--#else
    local above = count_better(board, stored)
--#end
--#if dense
    local rank = rank_of(stored)
--#else
    local rank = above + 1
--#end
--#if decays
    stored = decayed_text(stored)
--#end
--#if stamped
    return struct.pack('<dddd', size, above, rank, stored) .. string.sub(element, 1, STAMP_SIZE)
--#else
    return struct.pack('<dddd', size, above, rank, stored)
--#end
end
