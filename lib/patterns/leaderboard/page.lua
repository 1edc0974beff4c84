--#include patterns/leaderboard/place.lua
--#include patterns/leaderboard/shown.lua
-- A page is: the board's size, how many match, and for each row its member, score, rank and stamp
-- (or ''). If one more key follows the board's, the page ends with what that hash holds for each row.
local rows = {}
local function add_row(element, score, rank)
    local at = #rows
    rows[at + 1] = stamps and element:sub(17) or element
    rows[at + 2] = shown(score)
    rows[at + 3] = rank
    rows[at + 4] = stamps and element:sub(1, 16) or ''
end

local function page(total, matching)
    local data_key = KEYS[2 + (stamps and 1 or 0) + (levels and 1 or 0)]
    local data = data_key and {}
    for i = 1, data and #rows / 4 or 0 do
        data[i] = call('HGET', data_key, rows[4 * i - 3])
    end
    return { total, matching, rows, data }
end
