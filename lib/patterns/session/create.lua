#!lua
--#repeatable
-- Starts a session. Its id is random, so a key that exists is this same call's.
-- KEYS: the session; its user's index, unless it is anonymous
-- ARGV: three for lifetime.lua; the session's own idle and absolute ms; the most sessions that a
--       user may have or 0; 1 to start it even then; the handle of a session that this one
--       replaces; field 'u'; names and values
-- Reply: its hash, and the index's entries that must give way; or nil, and all that are in the way
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/lifetime.lua
local key, index, most, insists, replaced = KEYS[1], KEYS[2], ARGV[6] + 0, ARGV[7] == '1', ARGV[8]
local record = read_record(key)

local older, surplus = {}, {}
-- Counted even without a limit, so that an index of another type stops this before it writes.
if index and redis.call('ZCOUNT', index, int(now), '+inf') >= most and most > 0 then
    for _, entry in ipairs(redis.call('ZRANGEBYSCORE', index, int(now), '+inf')) do
        local handle = string.sub(entry, 1, 16)
        if handle ~= replaced and (not record or handle < record.created) then
            older[#older + 1] = entry
        end
    end
    if #older >= most and not insists and not record then
        return { false, older }
    end
    table.sort(older, function(a, b) return string.sub(a, 1, 16) < string.sub(b, 1, 16) end)
    for i = 1, insists and #older + 1 - most or 0 do
        surplus[i] = older[i]
    end
end

if not record then
    record = { created = string.format('%016d', now_us), issued = 0, idle = ARGV[4], absolute = ARGV[5], size = 0 }
    resize(key, record, 10, #ARGV)
    redis.call('HSET', key, 'u', ARGV[9])
    write_fields(key, 10, #ARGV)
    grant(key, index, record)
end
return { redis.call('HVALS', key), surplus }
