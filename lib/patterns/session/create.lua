#!lua
--#repeatable
-- Starts a session. Its id is random, so a key that exists is this same call's.
-- KEYS: the session; its user's index, unless it is anonymous
-- ARGV: three for lifetime.lua; the session's own idle and absolute ms; the most sessions that a
--       user may have or 0; 1 to refuse the newcomer then; the handle of a session that this one
--       replaces; field 'u'; names and values
-- Reply: nil if refused; else the hash, and the index's entries that must give way
--#include patterns/session/fields.lua
--#include patterns/session/lifetime.lua
local key, index, most, refuses, replaced = KEYS[1], KEYS[2], ARGV[6] + 0, ARGV[7] == '1', ARGV[8]
local record = read_record(key)

local others, surplus = {}, {}
if index and redis.call('ZCOUNT', index, int(now), '+inf') >= most and most > 0 then
    for _, entry in ipairs(redis.call('ZRANGEBYSCORE', index, int(now), '+inf')) do
        if string.sub(entry, 17) ~= ARGV[1] and string.sub(entry, 1, 16) ~= replaced then
            others[#others + 1] = entry
        end
    end
    table.sort(others)
end
if refuses and #others >= most and most > 0 and not record then
    return false
end
for i = 1, refuses and 0 or most > 0 and #others + 1 - most or 0 do
    surplus[i] = others[i]
end

if not record then
    record = { created = string.format('%016d', now_us), issued = 0, idle = ARGV[4], absolute = ARGV[5], size = 0 }
    resize(key, record, 10, #ARGV)
    redis.call('HSET', key, 'u', ARGV[9])
    write_fields(key, 10, #ARGV)
    grant(key, index, record)
end
return { redis.call('HGETALL', key), surplus }
