#!lua flags=no-writes
-- Reads some of a union's source.
-- KEYS: see board.lua
-- ARGV: see board.lua; cursor
-- Reply: the next cursor; for each member its name, score, and the time of its stamp or 0
--#include core/number.lua
--#include patterns/leaderboard/shown.lua
--#include patterns/leaderboard/stamp.lua
-- A stamped element is replaced when its score changes, so a scan of the board could miss it.
local scan = call(stamps and 'HSCAN' or 'ZSCAN', stamps or board, ARGV[4], 'COUNT', 200)
local found, rows = scan[2], {}
for i = 1, #found, 2 do
    local member, value = found[i], found[i + 1]
    local score = not stamps and value or call('ZSCORE', board, value .. member)
    if score then
        local at = #rows
        rows[at + 1], rows[at + 2] = member, shown(score)
        rows[at + 3] = stamps and int(flip(tonumber(value))) or '0'
    end
end
return { scan[1], rows }
