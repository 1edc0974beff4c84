#!lua flags=allow-oom
--#repeatable
-- Slides a session's expiry.
-- KEYS: the session; its user's index, unless it is anonymous
-- ARGV: three for lifetime.lua
-- Reply: its hash
--#include patterns/session/includes/extend.lua
local record = read_record(KEYS[1])
if record and not extend(KEYS[1], KEYS[2], record, ARGV[1]) then
    return {}
end
return redis.call('HVALS', KEYS[1])
