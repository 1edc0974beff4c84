-- Gives a session its next expiry, and tells its user's index, which lists each session as its
-- creation time and digest, scored by that expiry. Returns false if its absolute time is up.
--#include patterns/session/record.lua
local function grant(key, index, digest, record, now, idle, absolute)
    local expiry = math.min(now + idle, math.floor(record.created / 1000) + absolute)
    if expiry <= now then
        return false
    end
    record.granted = int(expiry - now)
    if index then
        redis.call('ZADD', index, int(expiry), record.created .. digest)
        redis.call('ZREMRANGEBYSCORE', index, '-inf', '(' .. int(now))
        if redis.call('PEXPIRETIME', index) < expiry then
            redis.call('PEXPIREAT', index, int(expiry))
        end
    end
    redis.call('HSET', key, 't', format_record(record))
    redis.call('PEXPIREAT', key, int(expiry))
    return true
end
