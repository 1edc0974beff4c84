#!lua flags=no-writes
-- Reads some of a union's source.
-- KEYS: see board.lua
-- ARGV: see board.lua; cursor, the first member of this scan
-- Reply: the next cursor; for each member its name, score, and the time of its stamp or 0; 1 if the
--        scan has ended and must be made again
--#include core/includes/number.lua
--#include patterns/leaderboard/shown.lua
--#include patterns/leaderboard/stamp.lua
-- A stamped element is replaced when its score changes, so a scan of the board could miss it.
local function scan_from(cursor)
    return call(stamps and 'HSCAN' or 'ZSCAN', stamps or board, cursor, 'COUNT', 50)
end

-- Each server process scans in its own order, so after a failover or a migration a cursor skips
-- members. Then the scan no longer begins as it did.
local function begins_as_before()
    local head = scan_from(0)[2]
    for i = 1, math.min(#head, 40), 2 do
        if head[i] == ARGV[5] then
            return true
        end
    end
    return false
end

local scan = scan_from(ARGV[4])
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
return { scan[1], rows, scan[1] == '0' and ARGV[4] ~= '0' and not begins_as_before() and 1 or 0 }
