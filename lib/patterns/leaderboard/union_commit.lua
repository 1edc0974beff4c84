#!lua flags=allow-oom
-- Trims the draft of a union and, once it fits, puts it in the board's place.
-- KEYS: those of draft.lua, then the board's. The set is gone by now, which keeps this from running,
--       and failing half way, while the slot migrates.
-- ARGV: see draft.lua; the most members or 0, the board's expiry (see expiry.lua)
-- Reply: the draft's size, which is over the most if it has to be trimmed further; or -1 if
--        some of it was lost
--#include core/includes/expiry.lua
--#include patterns/leaderboard/draft.lua
--#include patterns/leaderboard/trim.lua
local most = tonumber(ARGV[7])
if not intact then
    return -1
end
if type(redis.pcall('ZCARD', KEYS[width + 3])) ~= 'number' then
    call('UNLINK', unpack(KEYS, 1, width + 1))
    return { err = 'BADDATA it is not a board' }
end
local total = trim(most)
if most > 0 and total > most then
    for i = 1, width + 1 do
        call('PEXPIRE', KEYS[i], ttl)
    end
    return total
end
for i = 1, width do
    local draft, key = KEYS[i], KEYS[width + 2 + i]
    call('UNLINK', key) -- RENAME would free a large board on the server's main thread.
    if total > 0 then
        call('RENAME', draft, key)
        call('PERSIST', key)
        expire(key, ARGV[8])
    end
end
call('UNLINK', step_key)
return total
