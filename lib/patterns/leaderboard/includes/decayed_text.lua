-- Only for boards that decay.
--#defines decayed_format, decayed_text
--#include patterns/leaderboard/includes/score.lua
local decayed_format = string.format('%%.%dg', math.floor(15.5 - math.log10(age + BIAS)))

-- From the stored text to the score for the caller, without the digits that the logarithm has lost.
local function decayed_text(stored)
    return string.format(decayed_format, decode(stored))
end
