#!lua flags=allow-oom
--#repeatable
-- Extends a session's expiry. It ends the session instead if its absolute timeout has passed, or if
-- the index does not list it: the index was then evicted, and logging out everywhere would miss it.
--
-- KEYS[1]  the session
-- KEYS[2]  the user's index, unless the session is anonymous
-- ARGV[1]  the session's digest
-- ARGV[2]  its idle timeout in ms, less jitter
-- ARGV[3]  its absolute timeout in ms
-- Reply    the new record, or the values of the hash if there is no session
--#include core/includes/permission.lua
--#include patterns/session/includes/index.lua
--#include patterns/session/includes/record.lua
local key, index, idle_ms, absolute_ms = KEYS[1], KEYS[2], ARGV[2], ARGV[3]
--#include patterns/session/includes/lifetime.lua
local created, renewed, issued, granted, rest = read_record(key, RECORD_TIMES)
if not created then
    return renewed -- The values of the hash.
end
local entry = created .. ARGV[1]
local record, expiry = renewed_record(created, age_of(key, created, renewed, granted), issued, rest)
if record then
    require_command('PEXPIREAT', key, '0')
end
if record and index then
    require_command('HSET', key, '', '')
    require_command('ZREMRANGEBYSCORE', index, '0', '0')
    -- ZADD also answers 0 if the expiry stays the same.
    if redis.call('ZADD', index, 'XX', 'CH', expiry, entry) == 1 or redis.call('ZSCORE', index, entry) then
        extend_index(index, expiry, now)
    else
        record = nil
    end
end
if not record then
    end_session(key, index, entry)
    return {}
end
redis.call('HSET', key, 't', record)
redis.call('PEXPIREAT', key, expiry)
return record
