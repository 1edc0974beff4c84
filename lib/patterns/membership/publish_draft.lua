#!lua flags=allow-oom
-- Replaces a set by a finished draft.
--
-- KEYS[1]  the draft
-- KEYS[2]  the set
-- KEYS[3]  a key that never exists, so that the server refuses the call while the slot migrates: the
--          set could then be deleted but not created again
-- ARGV[1]  the draft's size
-- ARGV[2]  the set's expiry: see core/includes/decode_expiry.lua
-- Reply    the set's size, or -1 if the draft has lost members
--#include core/includes/expiry.lua
--#include core/includes/permission.lua
--#include patterns/membership/includes/draft.lua
local draft, set = KEYS[1], KEYS[2]
local kind = redis.call('TYPE', set).ok
if kind ~= 'set' and kind ~= 'none' then
    redis.call('UNLINK', draft)
    return { err = 'BADDATA it is not a set' }
elseif not draft_is_whole(draft, ARGV[1]) then
    redis.call('UNLINK', draft)
    return -1
end
local size = redis.call('SCARD', draft)
if size > 0 then
    require_command('RENAME', draft, set)
    require_command('PERSIST', set)
    require_expire(set, ARGV[2])
end
redis.call('UNLINK', set) -- RENAME would free it in the foreground.
if size > 0 then
    redis.call('RENAME', draft, set)
    redis.call('PERSIST', set)
    expire(set, ARGV[2])
end
return size
