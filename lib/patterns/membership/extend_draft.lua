#!lua
--#repeatable
--#temporary
-- Adds members to a draft.
-- KEYS: the draft
-- ARGV: its size so far, its life in ms, then the members
-- Reply: its size, or -1 if it has lost members
--#include core/includes/spread.lua
--#include patterns/membership/includes/draft.lua
if not draft_is_whole(ARGV[1]) then
    redis.call('UNLINK', KEYS[1])
    return -1
end
spread('SADD', KEYS[1], 3, #ARGV)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return redis.call('SCARD', KEYS[1])
