#!lua flags=allow-oom
-- Puts a finished draft in the place of a set.
-- KEYS: the draft, the set, and a key that never exists. That one makes the call wait while the slot
--       migrates, when the set could be unlinked but not then made anew.
-- ARGV: the draft's size, the set's expiry
-- Reply: the size, or -1 if the draft has lost members
--#include core/includes/expiry.lua
--#include patterns/membership/includes/draft.lua
local draft, set = KEYS[1], KEYS[2]
local kind = redis.call('TYPE', set).ok
if kind ~= 'set' and kind ~= 'none' then
    redis.call('UNLINK', draft)
    return { err = 'BADDATA it is not a set' }
elseif not draft_is_whole(ARGV[1]) then
    redis.call('UNLINK', draft)
    return -1
end
local size = redis.call('SCARD', draft)
redis.call('UNLINK', set) -- RENAME would free it in the foreground.
if size > 0 then
    redis.call('RENAME', draft, set)
    redis.call('PERSIST', set)
    expire(set, ARGV[2])
end
return size
