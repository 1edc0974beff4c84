#!lua flags=no-writes
-- Reads the rows from a position on.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- KEYS[K + 1]  optional: the members' data
-- ARGV[A + 1]  how many rows to skip
-- ARGV[A + 2]  the most rows to read
-- Reply        a page: see includes/page.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/range.lua
return range_page(tonumber(ARGV[BOARD_ARGS + 1]), tonumber(ARGV[BOARD_ARGS + 2]), 0)
