#!lua flags=no-writes
--#batch
-- Tells where members stand.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- ARGV[A + i]  item i's member
-- Reply        for each item, a standing: see includes/standing.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/size.lua
--#include patterns/leaderboard/includes/standing.lua
--#if stamped
local elements = call('HMGET', stamps, unpack(ARGV, BOARD_ARGS + 1))
for i = 1, #elements do
    elements[i] = elements[i] and elements[i] .. ARGV[BOARD_ARGS + i] or ''
end
--#else
local elements = { unpack(ARGV, BOARD_ARGS + 1) }
--#end
local results = call('ZMSCORE', board, unpack(elements))
for i = 1, #elements do
    results[i] = standing(elements[i], results[i])
end
return results
