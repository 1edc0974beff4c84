--#include core/includes/number.lua
--#include patterns/leaderboard/page.lua
-- Adds up to count rows, from a position on.
local function add_rows(first, count)
    if count <= 0 then
        return
    end
    local found = call(low and 'ZRANGE' or 'ZREVRANGE', board, int(first), int(first + count - 1), 'WITHSCORES')
    local _, rank
    for i = 1, #found, 2 do
        local position, score = first + (i - 1) / 2, found[i + 1]
        if i == 1 then
            _, rank = place(found[i], score, position)
        elseif ranking == 'o' or tonumber(score) ~= tonumber(found[i - 1]) then
            rank = levels and rank + 1 or position + 1
        end
        add_row(found[i], score, rank)
    end
end
