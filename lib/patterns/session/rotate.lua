#!lua flags=allow-oom
--#repeatable
-- Moves a session to the key of a new id and renews it, or ends it where renew.lua would.
--
-- KEYS[1]  the old key
-- KEYS[2]  the new key
-- KEYS[3]  the user's index, unless the session is anonymous
-- ARGV[1]  the new digest
-- ARGV[2]  the session's idle timeout in ms, less jitter
-- ARGV[3]  its absolute timeout in ms
-- ARGV[4]  the old digest
-- ARGV[5]  the salt that derives the new id from the old
-- ARGV[6]  how long the old id leads to the new one, in ms
-- Reply    the values of the new hash if this call has moved the session, now or before; else those
--          of the old
--#include core/includes/number.lua
--#include core/includes/permission.lua
--#include patterns/session/includes/index.lua
--#include patterns/session/includes/record.lua
local old, new, index, idle_ms, absolute_ms, grace_ms = KEYS[1], KEYS[2], KEYS[3], ARGV[2], ARGV[3], ARGV[6] + 0
--#include patterns/session/includes/lifetime.lua
local created, renewed, _, granted, rest = read_record(old, RECORD_TIMES)
if not created then
    local old_values = renewed
    return redis.call('HEXISTS', new, 't') == 1 and redis.call('HVALS', new) or old_values
end
local old_entry = created .. ARGV[4]
local age = age_of(old, created, renewed, granted)
local record, expiry = renewed_record(created, age, int(age), rest)
if not record or (index and not redis.call('ZSCORE', index, old_entry)) then
    end_session(old, index, old_entry)
    return {}
end

require_command('HSET', new, '', '')
require_command('PEXPIREAT', new, '0')
require_command('HVALS', new)
if index then
    require_command('ZADD', index, '0', '')
    require_command('ZREM', index, '')
    require_command('ZREMRANGEBYSCORE', index, '0', '0')
end
if grace_ms > 0 then
    require_command('PEXPIRE', old, '0')
end

redis.call('RENAME', old, new)
redis.call('HSET', new, 't', record)
redis.call('PEXPIREAT', new, expiry)
if index then
    redis.call('ZADD', index, expiry, created .. ARGV[1])
    redis.call('ZREM', index, old_entry)
    extend_index(index, expiry, now)
end
if grace_ms > 0 then
    redis.call('HSET', old, 'n', 'n' .. ARGV[5])
    redis.call('PEXPIRE', old, int(math.min(grace_ms, expiry - now)))
end
return redis.call('HVALS', new)
