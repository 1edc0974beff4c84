-- Dropping the worst members. A board that is far too long takes several calls of a script.
--#defines trim_budget, require_trim, trim
--#needs size
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/require_once.lua
--#if stamped or dense
local trim_budget = 500
--#else
local trim_budget = 5000
--#end

-- Raises NOPERM unless the user may run trim().
local function require_trim()
--#if stamped or dense
    require_once('ZRANGE', board, '0', '0')
    require_once('ZREM', board, '')
--#else
    require_once('ZREMRANGEBYRANK', board, '0', '0')
--#end
--#if stamped
    require_once('HDEL', stamps, '')
--#end
--#if dense
    require_once('ZCOUNT', board, '0', '0')
    require_once('ZREMRANGEBYSCORE', levels, '0', '0')
--#end
end

-- Drops the worst `excess` members, or as many as the budget allows but at least one. Updates size.
local function trim(excess)
    local first, last = low and '-1' or '0', low and '-1' or '0'
    if excess > 1 and trim_budget > 1 then
        excess = math.min(excess, trim_budget)
        first, last = low and tostring(-excess) or first, low and last or tostring(excess - 1)
    else
        excess = 1
    end
    trim_budget, size = trim_budget - excess, size - excess
--#if stamped or dense
    local rows = call('ZRANGE', board, first, last, 'WITHSCORES')
    for i = 1, #rows, 2 do
        local element, stored = rows[i], rows[i + 1] -- luacheck: ignore 211/stored
--#inline patterns/leaderboard/includes/remove_element.lua
    end
--#else
    call('ZREMRANGEBYRANK', board, first, last)
--#end
end
