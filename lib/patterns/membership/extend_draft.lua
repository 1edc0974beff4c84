#!lua
--#repeatable
--#temporary
-- Adds members to a draft.
--
-- KEYS[1]    the draft
-- ARGV[1]    its size so far
-- ARGV[2]    its time to live in ms
-- ARGV[3..]  the members
-- Reply      its size, or -1 if it has lost members
--#include core/includes/permission.lua
--#include core/includes/spread.lua
--#include patterns/membership/includes/draft.lua
local draft = KEYS[1]
if not draft_is_whole(draft, ARGV[1]) then
    redis.call('UNLINK', draft)
    return -1
end
require_command('PEXPIRE', draft, '0')
spread('SADD', draft, 3, #ARGV)
redis.call('PEXPIRE', draft, ARGV[2])
return redis.call('SCARD', draft)
