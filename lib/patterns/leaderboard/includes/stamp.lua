-- Only for stamped boards.
--#defines stamp_value, stamp_time, counts_down
--#include patterns/leaderboard/includes/board.lua
local counts_down = ARGV[1] == 'high-first' or ARGV[1] == 'low-last'

-- From a Unix time in microseconds to the number in a stamp, or back.
local function stamp_value(time)
    return counts_down and 9e15 - time or time
end

-- The Unix time in microseconds of a stamp, or of the element that begins with it.
local function stamp_time(element)
    return stamp_value(tonumber(string.sub(element, 1, STAMP_SIZE)))
end
