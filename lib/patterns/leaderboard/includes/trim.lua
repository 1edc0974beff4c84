-- Statements that drop the worst members of a board whose size exceeds max_members, and update size.
--
-- trimmed counts the members that this call of the script has dropped. Past a limit it drops only one at a
-- time, so a board that is far too long takes several calls.
--#needs call, board, low, size, max_members, trimmed
do
--#if stamped or dense
    local limit = 500
--#else
    local limit = 5000
--#end
    local excess = math.max(math.min(size - max_members, limit - trimmed), 1)
    local first, last = low and '-1' or '0', low and '-1' or '0'
    if excess > 1 and low then
        first = string.format('%d', -excess)
    elseif excess > 1 then
        last = string.format('%d', excess - 1)
    end
    trimmed, size = trimmed + excess, size - excess -- luacheck: ignore 311
--#if stamped or dense
    local rows = call('ZRANGE', board, first, last, 'WITHSCORES')
    for i = 1, #rows, 2 do
        local element, stored = rows[i], rows[i + 1] -- luacheck: ignore 211/stored 4
--#inline patterns/leaderboard/includes/remove_element.lua
    end
--#else
    call('ZREMRANGEBYRANK', board, first, last)
--#end
end
