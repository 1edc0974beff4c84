#!lua flags=allow-oom
-- KEYS: see board.lua
-- ARGV: see board.lua; the member
-- Reply: 1 if it was on the board, else 0
--#include patterns/leaderboard/drop.lua
--#include patterns/leaderboard/element.lua
local element = element_of(ARGV[4])
local score = element and call('ZSCORE', board, element)
if not score then
    return 0
end
drop(element, score)
if stamps then
    call('HDEL', stamps, ARGV[4])
end
return 1
