-- Statements that work out what submitting score in mode 'set', 'add' or 'best' does to member.
--
-- old is its stored score, or false. new is the text to store, or false if nothing changes.
-- Adding 0 to a string converts it to a number, more cheaply than tonumber does.
--#defines element, old, new
--#needs call, board, low, mode, score, encode, decode, sum
--#inline patterns/leaderboard/includes/element.lua
local old = element and call('ZSCORE', board, element)
local new
if old and mode == 'add' then
--#if decays
    new = score + 0 ~= 0 and encode(sum(decode(old), score + 0, true))
    new = new and new + 0 ~= old + 0 and new
--#else
    local before = old + 0
    local after = sum(before, score + 0)
    new = after ~= before and encode(after)
--#end
else
--#if decays
    new = encode(score + 0)
--#else
    new = score
--#end
    if old then
        local before, after = old + 0, new + 0
        new = after ~= before and (mode == 'set' or (after < before) == low) and new
    end
end
