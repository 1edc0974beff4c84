-- A user's index is a sorted set with an entry for each session: its handle and its digest, scored by
-- its expiry. The index expires with its last session.
--#defines extend_index, unlist, end_session
--#include core/includes/number.lua
--#include core/includes/permission.lua

-- Call after giving an entry this expiry. Drops the entries that expired before now, and makes the
-- index last until then.
local function extend_index(index, expiry, now)
    redis.call('ZREMRANGEBYSCORE', index, '-inf', string.format('(%d', now))
    if redis.call('PEXPIREAT', index, expiry, 'GT') == 0 then
        redis.call('PEXPIREAT', index, expiry, 'NX')
    end
end

-- Removes entries, and brings the index's expiry forward to that of the last one left. It checks its
-- own commands, so it can be a script's first write.
local function unlist(index, entries)
    local size = redis.call('ZCARD', index)
    -- An index that may become empty is not touched again, which would fail while its slot migrates.
    local others_stay = size > #entries
    if #entries == 0 or size == 0 then
        return
    elseif others_stay then
        require_command('ZRANGE', index, '0', '0')
        require_command('PEXPIREAT', index, '0')
    end
    if redis.call('ZREM', index, unpack(entries)) > 0 and others_stay then
        redis.call('PEXPIREAT', index, int(redis.call('ZRANGE', index, '-1', '-1', 'WITHSCORES')[2]))
    end
end

-- Deletes a session and its entry. index is nil for an anonymous session.
local function end_session(key, index, entry)
    if index then
        require_command('DEL', key)
        unlist(index, { entry })
    end
    redis.call('DEL', key)
end
