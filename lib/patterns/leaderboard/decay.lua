--#include patterns/leaderboard/board.lua
--#include core/includes/time.lua
-- A decaying score is stored as its logarithm plus the half-lives since 1970. That order never
-- changes with time, and the number grows only linearly. The bias keeps it positive, so that its
-- sign can be the score's.
local function now_us()
    return ARGV[3] == '' and server_us() or ARGV[3] * 1000
end
local age = ARGV[2] ~= '0' and now_us() / (ARGV[2] * 1000) + 1100

-- luacheck: ignore 211/decayed
local function decayed(stored)
    stored = tonumber(stored)
    if not age or stored == 0 then
        return stored
    end
    return math.min(2 ^ (math.abs(stored) - age), 1e308) * (stored < 0 and -1 or 1)
end
