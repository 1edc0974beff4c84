#!lua flags=allow-oom
-- Deletes a session. The key of a replaced id stays, so that a logout which fails before it reaches
-- the new id can be repeated.
--
-- KEYS[1]  the session
-- Reply    the values that the hash had
--#include patterns/session/includes/record.lua
local found, values = read_record(KEYS[1], RECORD_SIZE)
if found then
    values = redis.call('HVALS', KEYS[1])
    redis.call('DEL', KEYS[1])
end
return values
