-- Reads the board's size, and fails if an index was evicted: the answers would be wrong.
-- An empty board's indexes are read too, so that a refusal does not depend on when a call is merged.
--#defines size
--#include patterns/leaderboard/includes/board.lua
local size = call('ZCARD', board)
--#if stamped
if call('HLEN', stamps) ~= size and size > 0 then
    error({ err = 'BADDATA the board and its index disagree' })
end
--#end
--#if dense
if call('ZCARD', levels) == 0 and size > 0 then
    error({ err = 'BADDATA the board and its index disagree' })
end
--#end
