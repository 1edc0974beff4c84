#!lua flags=no-writes
-- Reads the next members of a union's source.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- ARGV[A + 1]  the cursor
-- ARGV[A + 2]  and the rest: the first few members that this scan returned
-- Reply        the next cursor; an array of each member, its score, and the time of its stamp or 0; and
--              1 if the scan has ended but must be repeated, else 0
--#include patterns/leaderboard/includes/board.lua
--#if stamped or dense
--#include patterns/leaderboard/includes/size.lua
--#end
--#if stamped
--#include core/includes/number.lua
--#include patterns/leaderboard/includes/stamp.lua
--#end
--#if decays
--#include patterns/leaderboard/includes/decayed_text.lua
--#end

local function scan_from(cursor)
--#if stamped
    -- An element is replaced when its score changes, so a scan of the board itself could miss a member.
    return call('HSCAN', stamps, cursor, 'COUNT', '50')
--#else
    return call('ZSCAN', board, cursor, 'COUNT', '50')
--#end
end

-- Each server process scans in its own order, so after a failover or a migration a cursor skips members.
-- It shows in that a new scan begins with other members. One might be near the start again by chance, so
-- all of them must be, except those that have left the board.
local function order_changed()
    local head, in_head, any_in_head = scan_from('0')[2], {}, false
    for i = 1, math.min(#head, 64), 2 do
        in_head[head[i]] = true
    end
    for i = BOARD_ARGS + 2, #ARGV do
        local member = ARGV[i]
--#inline patterns/leaderboard/includes/element.lua
        if in_head[member] then
            any_in_head = true
        elseif element and call('ZSCORE', board, element) then
            return true
        end
    end
    return not any_in_head
end

local cursor = ARGV[BOARD_ARGS + 1]
local scan = scan_from(cursor)
local found, rows = scan[2], {}
for i = 1, #found, 2 do
    local member = found[i]
--#if stamped
    local score, time = call('ZSCORE', board, found[i + 1] .. member), int(stamp_time(found[i + 1]))
--#else
    local score, time = found[i + 1], '0'
--#end
    if score then
--#if decays
        score = decayed_text(score)
--#end
        local length = #rows
        rows[length + 1], rows[length + 2], rows[length + 3] = member, score, time
    end
end
return { scan[1], rows, scan[1] == '0' and cursor ~= '0' and order_changed() and 1 or 0 }
