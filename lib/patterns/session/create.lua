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
-- ARGV[7]    with has_user: 1 to start the session even at that limit, else 0
-- ARGV[8]    with has_user: the handle of the user's session that this one replaces, or ''
-- ARGV[9..]  the names and values of the hash, except the record; without has_user, from ARGV[6]
-- Reply      the record; or { the record, the entries to evict }; or, if the limit keeps the session
--            from starting, { nil, the entries that count towards it }
--#option has_user
--#include core/includes/number.lua
--#include core/includes/permission.lua
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/index.lua
--#include patterns/session/includes/record.lua
local key, index, idle_ms, absolute_ms, next_step = KEYS[1], KEYS[2], ARGV[2], ARGV[3], ARGV[5]
--#include patterns/session/includes/lifetime.lua
local record = redis.call('HGET', key, 't')

--#if has_user
local FIRST_FIELD = 9
local limit, replaced = ARGV[6] + 0, ARGV[8]
local alive, surplus = redis.call('ZCOUNT', index, int(now), '+inf'), nil
if alive >= limit and limit > 0 then
    local older, created = {}, record and string.sub(record, 2, 1 + HANDLE_LENGTH)
    for _, entry in ipairs(redis.call('ZRANGEBYSCORE', index, int(now), '+inf')) do
        local handle = string.sub(entry, 1, HANDLE_LENGTH)
        if handle ~= replaced and (not created or handle < created) then
            older[#older + 1] = entry
        end
    end
    if #older >= limit and ARGV[7] == '1' then
        table.sort(older, function(a, b) return string.sub(a, 1, HANDLE_LENGTH) < string.sub(b, 1, HANDLE_LENGTH) end)
        surplus = {}
        for i = 1, #older + 1 - limit do
            surplus[i] = older[i]
        end
    elseif #older >= limit and not record then
        return { false, older }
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
--#if has_user
    require_command('ZADD', index, '0', '')
    if alive > 0 then
        require_command('ZREMRANGEBYSCORE', index, '0', '0')
    end
    if surplus then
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
    record, expiry = renewed_record(created, '0', ARGV[4])
    write_fields(key, FIRST_FIELD, #ARGV, record)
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
