-- Reads the board's size, and fails if an index was evicted: the answers would be wrong.
--#defines size
--#include patterns/leaderboard/includes/board.lua
local size = call('ZCARD', board)
--#if stamped
if size > 0 and call('HLEN', stamps) ~= size then
    error({ err = 'BADDATA the board and its index disagree' })
end
--#end
--#if dense
if size > 0 and call('ZCARD', levels) == 0 then
    error({ err = 'BADDATA the board and its index disagree' })
end
--#end
