--#defines range_page
--#include core/includes/number.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/page.lua
--#include patterns/leaderboard/includes/rank_of.lua

-- The page of up to count rows from a position on.
local function range_page(position, count, matching)
    local command = low and 'ZRANGE' or 'ZREVRANGE'
    local page = count > 0 and call(command, board, int(position), int(position + count - 1), 'WITHSCORES') or {}
--#if ordinal
    local rank = position + 1
--#else
    local rank = position > 0 and page[2] and rank_of(page[2]) or 1
--#end
    return finish_page(page, #page / 2, matching, position, rank)
end
