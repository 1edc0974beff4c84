--#include patterns/leaderboard/decay.lua
-- The text that is stored for a score.
local function encode(score)
    if age and score ~= 0 then
        score = (math.log(math.abs(score)) / math.log(2) + age) * (score < 0 and -1 or 1)
    end
    return string.format('%.17g', score)
end
