#!lua flags=allow-oom
--#repeatable
-- Copies the fields of a login's old session, which has been deleted, to its new one. A field that the
-- new session has already is newer, and stays: session_set_user may have changed a role meanwhile.
-- create.lua has checked that the user may run these commands.
--
-- KEYS[1]    the new session
-- ARGV[1..]  names and values
-- Reply      the values of its hash
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/record.lua
local key, growth = KEYS[1], 0
local head, size = read_record(key, RECORD_SIZE)
for i = 1, head and #ARGV or 0, 2 do
    growth = growth + redis.call('HSETNX', key, ARGV[i], ARGV[i + 1]) * field_size(ARGV[i], #ARGV[i + 1])
end
if growth > 0 then
    redis.call('HSET', key, 't', resized_record(head, size, growth))
end
return redis.call('HVALS', key)
