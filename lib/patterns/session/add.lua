#!lua
-- KEYS: the session
-- ARGV: the most bytes, name, delta
-- Reply: the sum as text, or the hash if it is no session
--#include patterns/session/write.lua
local key, name = KEYS[1], ARGV[2]
local record, absent = read_record(key)
if not record then
    return absent
end
local before = redis.call('HGET', key, name)
redis.call('HINCRBY', key, name, ARGV[3])
local after = redis.call('HGET', key, name)
local growth = #after + (before and -#before or #name - 1)
record.size = record.size + growth
if growth > 0 and record.size > ARGV[1] + 0 then
    redis.call(unpack(before and { 'HSET', key, name, before } or { 'HDEL', key, name }))
    return { err = 'RANGE the session would pass max_bytes, which is ' .. ARGV[1] }
end
write_record(key, record)
return after
