#!lua flags=allow-oom
-- Deletes a session.
-- KEYS: the session
-- Reply: the names and values that its hash held
--#include patterns/session/record.lua
if not read_record(KEYS[1]) then
    return {}
end
local hash = redis.call('HGETALL', KEYS[1])
redis.call('DEL', KEYS[1])
return hash
