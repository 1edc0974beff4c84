#!lua flags=allow-oom
--#repeatable
-- Moves a session to the key of a new id and renews it.
-- KEYS: the old key, the new key; the user's index, unless it is anonymous
-- ARGV: three for lifetime.lua, with the new digest; the old digest; the salt; grace in ms
-- Reply: the session's hash if this call moved it; else what is under the old key
--#include patterns/session/includes/extend.lua
local old, new = KEYS[1], KEYS[2]
local record, absent = read_record(old)
if not record then
    return redis.call('HEXISTS', new, 't') == 1 and redis.call('HVALS', new) or absent
end
if KEYS[3] then
    redis.call('ZCARD', KEYS[3]) -- An index of another type must stop this before it writes.
end
record.issued = math.max(0, now - math.floor(record.created / 1000))
redis.call('RENAME', old, new)
if extend(new, KEYS[3], record, ARGV[4]) and ARGV[6] ~= '0' then
    redis.call('HSET', old, 'n', 'n' .. ARGV[5])
    redis.call('PEXPIRE', old, int(math.min(ARGV[6] + 0, record.granted)))
end
return redis.call('HVALS', new)
