#!lua flags=no-writes
-- Counts the members that would be ranked above a member of another board.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- ARGV[A + 1]  that member's score
-- ARGV[A + 2]  its element
-- Reply        the count, and this board's size
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/rank_of.lua
--#include patterns/leaderboard/includes/size.lua
--#skip dense
--#if decays
--#include patterns/leaderboard/includes/score.lua
local stored = encode(tonumber(ARGV[BOARD_ARGS + 1]))
--#else
local stored = ARGV[BOARD_ARGS + 1]
--#end
local ahead = count_better(board, stored)

--#if ordinal
--#include core/includes/number.lua
-- Whether element a is ranked above b among equal scores. Lua's own < follows the server's locale.
local function precedes(a, b)
    for i = 1, math.min(#a, #b) do
        if a:byte(i) ~= b:byte(i) then
            return (a:byte(i) < b:byte(i)) == low
        end
    end
    return #a ~= #b and (#a < #b) == low
end

-- A binary search among the members with the same score.
local past = ahead + call('ZCOUNT', board, stored, stored)
while ahead < past do
    local middle = math.floor((ahead + past) / 2)
    local index = int(middle)
    if precedes(call(low and 'ZRANGE' or 'ZREVRANGE', board, index, index)[1], ARGV[BOARD_ARGS + 2]) then
        ahead = middle + 1
    else
        past = middle
    end
end
--#end
return { ahead, size }
