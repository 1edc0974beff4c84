#!lua flags=no-writes
-- Counts the jobs. A delayed job that is due counts as ready, like one that waits behind its order key.
--
-- KEYS   see includes/key_names.lua
-- Reply  ready, delayed, leased, dead, the ms that the oldest ready job has waited, waiting, done, and 1 if
--        the queue is paused
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/state.lua
local now = server_us()
local due = delayed_count > 0 and call('ZCOUNT', delayed, '-inf', int(now)) or 0
local oldest = due > 0 and tonumber(call('ZRANGE', delayed, '0', '0', 'WITHSCORES')[2]) or now

-- When the oldest of a priority's jobs became ready, if their stamps are ahead because the clock stepped
-- back. The first few may have been pushed before that, and do not tell.
local function ready_since(score)
    for _, member in ipairs(call('ZRANGEBYSCORE', ready, score, score, 'LIMIT', '0', '20')) do
        local record = call('HMGET', records, member:sub(STAMP_SIZE + 1))[1]
        local has_time = record:sub(TOKEN_AT, ATTEMPTS_AT - 1) ~= NO_LEASE
        local since = struct.unpack('>I7', record, has_time and TOKEN_AT or PUSHED_AT)
        if since <= now then
            return since
        end
    end
    return now
end

-- Look at the first job of each priority, which is its oldest.
local first = ready_count > 0 and call('ZRANGE', ready, '0', '0', 'WITHSCORES') or {}
while first[1] do
    local stamp = struct.unpack('>I7', first[1])
    oldest = math.min(oldest, stamp <= now and stamp or ready_since(first[2]))
    first = call('ZRANGEBYSCORE', ready, '(' .. first[2], '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
end
local done = call('ZCARD', finished) > 0 and call('ZCOUNT', finished, '(' .. int(now), '+inf') or 0
--#include patterns/queue/includes/check_control.lua
return { ready_count + due + waiting_count, delayed_count - due, leased_count, dead_count,
    math.floor((now - oldest) / 1000), waiting_count, done, call('HMGET', control, PAUSED)[1] and 1 or 0 }
