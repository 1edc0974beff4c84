--#include patterns/leaderboard/board.lua
-- Removes an element, but not its stamp. No key is touched after it may have been emptied, which
-- would fail while its slot migrates.
local function drop(element, score)
    if levels and call('ZCOUNT', board, score, score) == 1 then
        call('ZREMRANGEBYSCORE', levels, score, score)
    end
    call('ZREM', board, element)
end
