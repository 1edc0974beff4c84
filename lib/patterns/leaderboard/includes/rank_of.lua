--#defines count_better, rank_of
--#include patterns/leaderboard/includes/board.lua

-- How many elements of key have a better score than the stored one.
local function count_better(key, stored)
    if low then
        return call('ZCOUNT', key, '-inf', '(' .. stored)
    end
    return call('ZCOUNT', key, '(' .. stored, '+inf')
end

--#if not ordinal
-- The rank that all members with this stored score share.
local function rank_of(stored)
--#if dense
    return count_better(levels, stored) + 1
--#else
    return count_better(board, stored) + 1
--#end
end
--#end
