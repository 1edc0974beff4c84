--#defines now_us, now, grant, int, read_record
-- A user's index lists each session as its creation time and its digest, scored by its expiry.
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/session/includes/write.lua
local now_us = server_us()
local now = math.floor(now_us / 1000)

-- Gives a session its next expiry, from the first three of ARGV: digest, idle ms less jitter,
-- absolute ms. Returns false if its absolute time is up.
local function grant(key, index, record)
    local created = math.floor(record.created / 1000)
    local expiry = math.min(now + ARGV[2], created + ARGV[3])
    if expiry <= now then
        return false
    end
    record.renewed, record.granted = math.max(0, now - created), expiry - now
    if index then
        redis.call('ZADD', index, int(expiry), record.created .. ARGV[1])
        redis.call('ZREMRANGEBYSCORE', index, '-inf', '(' .. int(now))
        if redis.call('PEXPIRETIME', index) < expiry then
            redis.call('PEXPIREAT', index, int(expiry))
        end
    end
    write_record(key, record)
    redis.call('PEXPIREAT', key, int(expiry))
    return true
end
