#!lua
-- KEYS: the session
-- ARGV: the most bytes, the field, what it holds before its value, delta
-- Reply: the sum as text, or the hash if it is no session
--#include patterns/session/includes/size.lua
--#include patterns/session/includes/write.lua
local key, field, label = KEYS[1], ARGV[2], ARGV[3]
local record, absent = read_record(key)
if not record then
    return absent
end
local before = redis.call('HGET', key, field)
local function refuse(fault)
    redis.call(unpack(before and { 'HSET', key, field, before } or { 'HDEL', key, field }))
    return fault
end

-- Lua's numbers are too short, so the field holds the bare integer while the server adds to it.
redis.call('HSET', key, field, before and string.sub(before, #label + 1) or '0')
local outcome = redis.pcall('HINCRBY', key, field, ARGV[4])
if type(outcome) == 'table' then
    return refuse(outcome)
end
local sum = redis.call('HGET', key, field)
local growth = weight(field, #label + #sum) - weight(field, before and #before or 0)
record.size = record.size + growth
if growth > 0 and record.size > ARGV[1] + 0 then
    return refuse({ err = 'RANGE the session would pass max_bytes, which is ' .. ARGV[1] })
end
redis.call('HSET', key, field, label .. sum)
write_record(key, record)
return sum
