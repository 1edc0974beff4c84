--#include patterns/leaderboard/board.lua
-- How many elements of key are strictly better than a stored score.
local function count_better(key, score)
    if low then
        return call('ZCOUNT', key, '-inf', '(' .. score)
    end
    return call('ZCOUNT', key, '(' .. score, '+inf')
end
