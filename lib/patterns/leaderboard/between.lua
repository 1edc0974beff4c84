#!lua flags=no-writes
-- Reads the rows within a range of scores, and counts them all.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- KEYS[K + 1]  optional: the members' data
-- ARGV[A + 1]  the least score
-- ARGV[A + 2]  the greatest score
-- ARGV[A + 3]  how many of the matching rows to skip
-- ARGV[A + 4]  the most rows to read
-- Reply        a page: see includes/page.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/range.lua
--#include patterns/leaderboard/includes/rank_of.lua
local min, max = ARGV[BOARD_ARGS + 1], ARGV[BOARD_ARGS + 2]
--#if decays
--#include patterns/leaderboard/includes/score.lua
min, max = encode(tonumber(min)), encode(tonumber(max))
--#end
local offset, matching = tonumber(ARGV[BOARD_ARGS + 3]), call('ZCOUNT', board, min, max)
local count = math.min(tonumber(ARGV[BOARD_ARGS + 4]), matching - offset)
return range_page(count > 0 and count_better(board, low and min or max) + offset or 0, count, matching)
