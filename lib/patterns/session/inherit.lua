#!lua flags=allow-oom
--#repeatable
-- Gives a new session the fields of the one that it replaces, which has been deleted already.
-- KEYS: the session
-- ARGV: names and values that it does not have
-- Reply: its hash
--#include patterns/session/fields.lua
local key = KEYS[1]
local record = read_record(key)
if record then
    resize(key, record, 1, #ARGV)
    write_fields(key, 1, #ARGV)
    write_record(key, record)
end
return redis.call('HGETALL', key)
