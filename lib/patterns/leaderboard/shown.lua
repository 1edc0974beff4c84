--#include patterns/leaderboard/decay.lua
-- The text of a score for the caller, without the digits that the logarithm has lost.
local shown_format = age and '%.' .. math.floor(15.5 - math.log10(age + 1100)) .. 'g'
local function shown(stored)
    return age and string.format(shown_format, decayed(stored)) or stored
end
