#!lua flags=allow-oom
-- Trims the draft of a union and, once it fits, puts it in the board's place.
-- KEYS: those of gather.lua, then the board's. The set is gone by now, which keeps this from running,
--       and failing half way, while the slot migrates.
-- ARGV: see board.lua; the draft's size, its time to live in ms, the most members or 0, the board's
--       expiry (see expiry.lua)
-- Reply: the draft's size, which is over the most if it has to be trimmed further
--#include core/expiry.lua
--#include patterns/leaderboard/trim.lua
local count, most = (#KEYS - 1) / 2, tonumber(ARGV[6])
if call('ZCARD', board) ~= tonumber(ARGV[4]) then
    return { err = 'LOST the union was evicted or lost while it was being built; run it again' }
end
if type(redis.pcall('ZCARD', KEYS[count + 2])) ~= 'number' then
    call('UNLINK', unpack(KEYS, 1, count))
    return { err = 'BADDATA it is not a board' }
end
local total = trim(most)
for i = 1, count do
    local draft, key = KEYS[i], KEYS[count + 1 + i]
    if most > 0 and total > most then
        call('PEXPIRE', draft, ARGV[5])
    else
        call('UNLINK', key) -- RENAME would free a large board on the server's main thread.
        if total > 0 then
            call('RENAME', draft, key)
            call('PERSIST', key)
            expire(key, ARGV[7])
        end
    end
end
return total
