#!lua flags=no-writes
-- KEYS: see board.lua and page.lua
-- ARGV: see board.lua; count, member
-- Reply: a page
--#include patterns/leaderboard/element.lua
--#include patterns/leaderboard/range.lua
local total, count, element = call('ZCARD', board), tonumber(ARGV[4]), element_of(ARGV[5])
local position = element and call(rank_command, board, element)
if position then
    add_rows(math.max(0, math.min(position - math.floor((count - 1) / 2), total - count)), count)
end
return page(total, 0)
