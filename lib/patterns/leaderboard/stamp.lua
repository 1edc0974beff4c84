--#include patterns/leaderboard/board.lua
-- Turns a time in microseconds into the number that is stored, and back.
local function flip(time)
    return (ties == 'e') ~= low and 9e15 - time or time
end
