#!lua flags=allow-oom
--#repeatable
-- Notes what has happened to those of a user's sessions that are not imported yet. Nothing lists
-- them, so create.lua applies it when it imports one.
--
-- KEYS[1]    the note
-- ARGV[1]    how long to keep it, in ms, or 0 for good
-- ARGV[2..]  names and values: fields in their stored form, or 'x' for a logout
-- Reply      1
--#include core/includes/permission.lua
local key, keep_ms = KEYS[1], ARGV[1]
if keep_ms == '0' then
    require_command('PERSIST', key)
    redis.call('HSET', key, unpack(ARGV, 2))
    redis.call('PERSIST', key)
else
    require_command('PEXPIRE', key, keep_ms)
    redis.call('HSET', key, unpack(ARGV, 2))
    redis.call('PEXPIRE', key, keep_ms)
end
return 1
