#!lua flags=no-writes
-- Reads the rows around a member.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- KEYS[K + 1]  optional: the members' data
-- ARGV[A + 1]  the most rows to read
-- ARGV[A + 2]  the member
-- Reply        a page: see includes/page.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/range.lua
--#include patterns/leaderboard/includes/rank_command.lua
--#include patterns/leaderboard/includes/size.lua
local count, member = tonumber(ARGV[BOARD_ARGS + 1]), ARGV[BOARD_ARGS + 2]
--#inline patterns/leaderboard/includes/element.lua
local position = element and call(rank_command, board, element)
if not position then
    return range_page(0, 0, 0)
end
return range_page(math.max(0, math.min(position - math.floor((count - 1) / 2), size - count)), count, 0)
