#!lua flags=no-writes
-- Counts the members that would be ranked above one from another board.
-- KEYS: see board.lua
-- ARGV: see board.lua; its score, its element
-- Reply: that count, the board's size
--#include patterns/leaderboard/encode.lua
--#include patterns/leaderboard/order.lua
local score, element = encode(tonumber(ARGV[4])), ARGV[5]

-- Lua's own comparison follows the server's locale.
local function precedes(a, b)
    for i = 1, math.min(#a, #b) do
        if a:byte(i) ~= b:byte(i) then
            return (a:byte(i) < b:byte(i)) == low
        end
    end
    return #a ~= #b and (#a < #b) == low
end

local first = count_better(board, score)
local past = first + (ranking == 'o' and call('ZCOUNT', board, score, score) or 0)
while first < past do
    local middle = math.floor((first + past) / 2)
    if precedes(call(low and 'ZRANGE' or 'ZREVRANGE', board, middle, middle)[1], element) then
        first = middle + 1
    else
        past = middle
    end
end
return { first, call('ZCARD', board) }
