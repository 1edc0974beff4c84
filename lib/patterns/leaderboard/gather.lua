#!lua
-- Adds scores to the draft of a union.
-- KEYS: the draft, as in board.lua; the set of members seen in this source, as a scan may repeat one
-- ARGV: see board.lua; the draft's size so far, its time to live in ms, '1' if the source ends here;
--       then for each member its name, weighted score, and time or 0
-- Reply: the draft's size
--#include patterns/leaderboard/put.lua
local seen = KEYS[#KEYS]
if call('ZCARD', board) ~= tonumber(ARGV[4]) then
    return { err = 'LOST the union was evicted or lost while it was being built; run it again' }
end
local ok, fault = pcall(function()
    for i = 7, #ARGV, 3 do
        if call('SADD', seen, ARGV[i]) == 1 then
            put(ARGV[i], 'a', ARGV[i + 1], tonumber(ARGV[i + 2]))
        end
    end
end)
if not ok then
    call('UNLINK', unpack(KEYS))
    return type(fault) == 'table' and fault or { err = fault }
end
for _, key in ipairs(KEYS) do
    call('PEXPIRE', key, ARGV[5])
end
if ARGV[6] == '1' then
    call('UNLINK', seen)
end
return call('ZCARD', board)
