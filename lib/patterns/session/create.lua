#!lua
--#repeatable
-- Starts a session. Its id is random, so a key that exists is this same call's.
-- KEYS: the session; its user's index, unless it is anonymous
-- ARGV: digest, idle ms less jitter, absolute ms, the session's own idle and absolute ms or 0, the
--       most sessions a user may have or 0, size, then the hash's names and values
-- Reply: creation time in microseconds, ms to live, the index's entries that must give way
--#include core/time.lua
--#include patterns/session/lifetime.lua
local key, index, most = KEYS[1], KEYS[2], tonumber(ARGV[6])
local now_us = server_us()
local now = math.floor(now_us / 1000)
local live = index and redis.call('ZCOUNT', index, int(now), '+inf')

local record = read_record(key)
if not record then
    record = { created = string.format('%016d', now_us), idle = ARGV[4], absolute = ARGV[5], size = ARGV[7] }
    for first = 8, #ARGV, 2000 do
        redis.call('HSET', key, unpack(ARGV, first, math.min(first + 1999, #ARGV)))
    end
    grant(key, index, ARGV[1], record, now, tonumber(ARGV[2]), tonumber(ARGV[3]))
end

local surplus = {}
if index and most > 0 and live >= most then
    local entries = redis.call('ZRANGE', index, 0, -1)
    table.sort(entries)
    for i = 1, math.min(#entries - most, 1000) do
        surplus[i] = entries[i]
    end
end
return { record.created, record.granted, surplus }
