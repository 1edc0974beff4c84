-- Converts between scores and what the sorted set stores.
--
-- A decaying score is stored as its logarithm plus the half-lives since 1970. The order of those never
-- changes with time, and they grow only linearly. BIAS keeps the sum positive, so that the sign of what
-- is stored can be the score's.
--#defines BIAS, age, encode, decode
--#include patterns/leaderboard/includes/format_double.lua
--#if decays
--#include patterns/leaderboard/includes/now.lua
local BIAS = 1100
local age = now_us() / (ARGV[3] * 1000) + BIAS

-- From a score to the text to store.
local function encode(score)
    return format_double(score == 0 and 0 or (math.log(math.abs(score)) / math.log(2) + age) * (score < 0 and -1 or 1))
end

-- From the stored text to the score as of now.
local function decode(stored)
    stored = tonumber(stored)
    return stored == 0 and 0 or math.min(2 ^ (math.abs(stored) - age), 1e308) * (stored < 0 and -1 or 1)
end
--#else
local encode = format_double
--#end
