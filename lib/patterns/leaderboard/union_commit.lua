#!lua flags=allow-oom
-- Trims a union's staging board and, once it fits, renames it over the target.
--
-- The set of members seen is declared although it is gone by now. That makes the server refuse this
-- script while the slot migrates, when it could fail half way.
--
-- KEYS, ARGV       begin as in includes/staging.lua
-- KEYS[K + 2 + i]  the target's key i, in the order of includes/board.lua
-- ARGV[A + 4]      the most members, or 0
-- ARGV[A + 5]      the target's expiry: see core/includes/expiry.lua
-- Reply            the staging board's size, which exceeds the most members if another call must trim
--                  it further; or -1 if part of it was lost
--#include core/includes/expiry.lua
--#include core/includes/permission.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/require_once.lua
--#include patterns/leaderboard/includes/size.lua
--#include patterns/leaderboard/includes/staging.lua
local TARGET = BOARD_KEYS + 2
local max_members, expiry = tonumber(ARGV[BOARD_ARGS + 4]), ARGV[BOARD_ARGS + 5]
if not intact then
    return -1
end
if type(redis.pcall('ZCARD', KEYS[TARGET + 1])) ~= 'number' then
    call('UNLINK', unpack(KEYS, 1, BOARD_KEYS + 1))
    return { err = 'BADDATA the target of the union is not a sorted set' }
end
if size > 0 then
    require_command('RENAME', board, KEYS[TARGET + 1])
    require_command('PERSIST', KEYS[TARGET + 1])
    require_expire(KEYS[TARGET + 1], expiry)
end

if max_members > 0 and size > max_members then
    local trimmed = 0
--#inline patterns/leaderboard/includes/require_trim.lua
--#inline patterns/leaderboard/includes/trim.lua
    if size > max_members then
        for i = 1, BOARD_KEYS + 1 do
            call('PEXPIRE', KEYS[i], staging_ttl)
        end
        return size
    end
end
for i = 1, BOARD_KEYS do
    local target = KEYS[TARGET + i]
    call('UNLINK', target) -- RENAME would free a large board on the server's main thread.
    if size > 0 then
        call('RENAME', KEYS[i], target)
        call('PERSIST', target)
        expire(target, expiry)
    end
end
call('UNLINK', step_key)
return size
