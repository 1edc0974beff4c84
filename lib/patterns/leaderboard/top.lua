#!lua flags=no-writes
-- KEYS: see board.lua and page.lua
-- ARGV: see board.lua; offset, count
-- Reply: a page
--#include patterns/leaderboard/range.lua
add_rows(tonumber(ARGV[4]), tonumber(ARGV[5]))
return page(call('ZCARD', board), 0)
