-- Deletes the indexes of an empty board. They outlive it if it was evicted or deleted by hand.
--#if stamped or dense
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/size.lua
if size == 0 then
    call('UNLINK', unpack(KEYS, 2, BOARD_KEYS))
end
--#end
