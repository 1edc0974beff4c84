--#defines resize, write_fields, read_record, write_record
--#include patterns/session/includes/size.lua
--#include patterns/session/includes/write.lua
-- Sets record.size to what it would be with the names and values in ARGV from first to last.
local function resize(key, record, first, last)
    local size, seen = record.size + 0, {}
    for i = last - 1, first, -2 do
        local name = ARGV[i]
        if not seen[name] then
            seen[name] = true
            size = size + weight(name, #ARGV[i + 1]) - weight(name, redis.call('HSTRLEN', key, name))
        end
    end
    local growth = size - record.size
    record.size = size
    return growth
end

local function write_fields(key, first, last)
    for from = first, last, 2000 do
        redis.call('HSET', key, unpack(ARGV, from, math.min(from + 1999, last)))
    end
end
