#!lua
--#repeatable
--#temporary
-- Adds scores to the draft of a union. It may be sent again.
-- KEYS: see draft.lua
-- ARGV: see draft.lua; '1' if the source ends here; then for each member its name, weighted score,
--       and time or 0
-- Reply: the draft's size, or -1 if some of it was lost
--#include patterns/leaderboard/draft.lua
--#include patterns/leaderboard/put.lua
if steps == ARGV[5] + 1 then
    return call('ZCARD', board)
elseif not intact then
    return -1
end
local seen = KEYS[width + 2]
local ok, fault = pcall(function()
    for i = 8, #ARGV, 3 do
        if call('SADD', seen, ARGV[i]) == 1 then
            put(ARGV[i], 'a', ARGV[i + 1], tonumber(ARGV[i + 2]))
        end
    end
end)
if not ok then
    call('UNLINK', unpack(KEYS))
    return type(fault) == 'table' and fault or { err = fault }
end
call('INCR', step_key)
for _, key in ipairs(KEYS) do
    call('PEXPIRE', key, ttl)
end
if ARGV[7] == '1' then
    call('UNLINK', seen)
end
return call('ZCARD', board)
