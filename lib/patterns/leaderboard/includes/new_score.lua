-- Statements that work out what submitting score in mode 'set', 'add' or 'best' does to member.
--
-- old is its stored score, or false. new is the text to store, or false if nothing changes.
-- Adding 0 to a string converts it to a number, more cheaply than tonumber does.
--#defines element, old, adds, new
--#needs call, board, low, mode, score, encode, decode, sum
--#inline patterns/leaderboard/includes/element.lua
local old = element and call('ZSCORE', board, element)
local adds = old and mode == 'add'
--#if decays
local new = adds and score + 0 == 0 and old or encode(adds and sum(decode(old), score + 0, true) or score + 0)
--#else
local new = adds and encode(sum(decode(old), score + 0)) or score
--#end
if old then
    local before, after = old + 0, new + 0
    if after == before or (mode == 'best' and (after < before) ~= low) then
        new = false
    end
end
