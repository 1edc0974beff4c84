--#include patterns/leaderboard/drop.lua
-- Drops the members below the best `most`, if that is not 0, and returns how many are left. A board
-- that is far too long takes several scripts.
local allowance = (stamps or levels) and 500 or 5000
local function trim(most)
    local total = call('ZCARD', board)
    local excess = most > 0 and math.min(total - most, math.max(allowance, 1)) or 0
    if excess <= 0 then
        return total
    end
    allowance = allowance - excess
    local first, last = low and -excess or 0, low and -1 or excess - 1
    if stamps or levels then
        local rows = call('ZRANGE', board, first, last, 'WITHSCORES')
        for i = 1, #rows, 2 do
            drop(rows[i], rows[i + 1])
            if stamps then
                call('HDEL', stamps, rows[i]:sub(17))
            end
        end
    else
        call('ZREMRANGEBYRANK', board, first, last)
    end
    return total - excess
end
