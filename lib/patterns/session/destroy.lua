#!lua flags=allow-oom
-- Deletes a session. A replaced id stays, so that the call can be repeated if its successor is missed.
-- KEYS: the session
-- Reply: the hash that was there
--#include patterns/session/includes/record.lua
local record, absent = read_record(KEYS[1])
if not record then
    return absent
end
local hash = redis.call('HVALS', KEYS[1])
redis.call('DEL', KEYS[1])
return hash
