--#defines write_record, read_record
--#include patterns/session/includes/record.lua
local function write_record(key, r)
    local format = 't%s %d %d %d %d %d %d'
    redis.call('HSET', key, 't',
        string.format(format, r.created, r.renewed, r.issued, r.granted, r.idle, r.absolute, r.size))
end
