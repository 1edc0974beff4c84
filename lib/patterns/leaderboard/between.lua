#!lua flags=no-writes
-- KEYS: see board.lua and page.lua
-- ARGV: see board.lua; least score, greatest score, offset, count
-- Reply: a page
--#include patterns/leaderboard/encode.lua
--#include patterns/leaderboard/range.lua
local least, greatest, offset = encode(tonumber(ARGV[4])), encode(tonumber(ARGV[5])), tonumber(ARGV[6])
local matching = call('ZCOUNT', board, least, greatest)
add_rows(count_better(board, low and least or greatest) + offset, math.min(tonumber(ARGV[7]), matching - offset))
return page(call('ZCARD', board), matching)
