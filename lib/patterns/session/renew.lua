#!lua flags=allow-oom
--#repeatable
-- Slides a session's expiry. One that its index no longer lists is ended: the index may have been
-- evicted, and then logging out everywhere could not find it.
-- KEYS: the session; its user's index, unless it is anonymous
-- ARGV: digest, idle ms less jitter, absolute ms
-- Reply: ms to live, or 0 if the session is over
--#include core/time.lua
--#include patterns/session/lifetime.lua
local key, index, digest = KEYS[1], KEYS[2], ARGV[1]
local record = read_record(key)
if not record then
    return 0
end
local listed = not index or redis.call('ZSCORE', index, record.created .. digest)
local now = math.floor(server_us() / 1000)
if listed and grant(key, index, digest, record, now, tonumber(ARGV[2]), tonumber(ARGV[3])) then
    return record.granted
end
redis.call('DEL', key)
if index then
    redis.call('ZREM', index, record.created .. digest)
end
return 0
