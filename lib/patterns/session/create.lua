#!lua
--#repeatable
-- Starts a session. Its id is random, so if the key exists, this same call has made it before.
--
-- KEYS[1]    the session
-- KEYS[2]    with option has_user: the user's index
-- ARGV[1]    the session's digest
-- ARGV[2]    its idle timeout in ms, less jitter
-- ARGV[3]    its absolute timeout in ms
-- ARGV[4]    the end of its record: ' IDLE ABSOLUTE SIZE'
-- ARGV[5]    what the login does next: '' nothing, 'delete' an old session, or also 'inherit' fields
-- ARGV[6]    with has_user: the most sessions that the user may have, or 0 for no limit
-- ARGV[7]    with has_user: 1 to refuse the session at that limit, else 0
-- ARGV[8]    with has_user: the handle of the user's session that this one replaces, or ''
-- ARGV[9..]  the names and values of the hash, except the record; without has_user, from ARGV[6]
-- Reply      the record; or { the record, how many sessions the user has too many }; or 0 if it is refused
--
-- With option imports, two keys come before those, and two arguments after:
--
-- KEYS[1]    the record of the old cookie's import
-- KEYS[2]    with has_user: what has happened to the user's sessions that are not imported yet
-- ARGV[N-1]  the salt that derives the session's id from the cookie
-- ARGV[N]    how long to record it, in ms
-- Reply      also { the salt of an earlier import }, or { '' } if the old session has ended
--#option has_user
--#option imports
--#include core/includes/number.lua
--#include core/includes/permission.lua
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/index.lua
--#include patterns/session/includes/record.lua
--#if imports and has_user
local import, pending, key, index = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
--#elseif imports
local import, key = KEYS[1], KEYS[2]
--#else
local key, index = KEYS[1], KEYS[2]
--#end
local idle_ms, absolute_ms, next_step = ARGV[2], ARGV[3], ARGV[5]
--#include patterns/session/includes/lifetime.lua
local record = redis.call('HGET', key, 't')

--#if imports
local earlier = not record and redis.call('GET', import)
if earlier then
    return { earlier }
end
--#end
--#if imports and has_user
if not record and redis.call('HGET', pending, 'x') then
    return { '' }
end
local changed = redis.call('HGETALL', pending)
--#end

--#if has_user
local FIRST_FIELD = 9
local limit, replaced = ARGV[6] + 0, ARGV[8]
local alive, surplus = redis.call('ZCOUNT', index, int(now), '+inf'), nil
if alive >= limit and limit > 0 then
    if ARGV[7] == '0' then
        surplus = alive + 1 - limit
    elseif not record then
        local may_replace, has_room = replaced ~= '' and alive == limit, false
        for _, entry in ipairs(may_replace and redis.call('ZRANGEBYSCORE', index, int(now), '+inf') or {}) do
            has_room = has_room or string.sub(entry, 1, HANDLE_LENGTH) == replaced
        end
        if not has_room then
            return 0
        end
    end
end
--#else
local FIRST_FIELD = 6
--#end

if not record then
    -- The login's later steps are checked too, so that a refusal cannot stop it half way.
    if next_step ~= '' then
        require_command('DEL', key)
    end
    if next_step == 'inherit' then
        require_command('HSETNX', key, '', '')
    end
    require_command('PEXPIREAT', key, '0')
--#if imports
    require_command('SET', import, '')
--#end
--#if imports and has_user
    require_command('HSTRLEN', key, '')
--#end
--#if has_user
    require_command('ZADD', index, '0', '')
    if alive > 0 then
        require_command('ZREMRANGEBYSCORE', index, '0', '0')
    end
    if surplus then
        require_command('ZRANGEBYSCORE', index, '0', '0')
        require_command('EXISTS', key)
        require_command('ZSCORE', index, '')
        require_command('DEL', key)
    end
    if surplus or replaced ~= '' then
        require_command('ZCARD', index)
        require_command('ZREM', index, '')
        require_command('ZRANGE', index, '0', '0')
    end
--#end

    local created = string.format('%016d', now_us)
    local expiry
    record, expiry = renewed_record(created, 0, '0', ARGV[4])
--#if imports
    write_fields(key, FIRST_FIELD, #ARGV - 2, record)
    redis.call('SET', import, ARGV[#ARGV - 1], 'PX', ARGV[#ARGV])
--#else
    write_fields(key, FIRST_FIELD, #ARGV, record)
--#end
--#if imports and has_user
    -- session_set_user could not reach the old session, and has left its fields here.
    for i = 1, #changed, 2 do
        local field, value = changed[i], changed[i + 1]
        local head, size = string.match(record, RECORD_SIZE)
        local growth = field_size(field, #value) - field_size(field, redis.call('HSTRLEN', key, field))
        record = resized_record(head, size, growth) or record
        redis.call('HSET', key, field, value, 't', record)
    end
--#end
    redis.call('PEXPIREAT', key, expiry)
--#if has_user
    redis.call('ZADD', index, expiry, created .. ARGV[1])
    if alive > 0 then
        extend_index(index, expiry, now)
    else
        redis.call('PEXPIREAT', index, expiry)
    end
--#end
end
--#if has_user
return surplus and { record, surplus } or record
--#else
return record
--#end
