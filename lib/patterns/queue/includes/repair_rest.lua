-- What repair.lua does with each element of the keys of results and schedules. They count in found.
--#defines check_result, check_expiry, check_control_field, check_tick
--#needs now, found
--#include core/includes/number.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/schedule_header.lua

local function check_result(id, entry)
    local expires = #entry >= TAIL_AT - 1 and struct.unpack('>I7', entry, TOKEN_AT) or 0
    if expires <= now then
        call('ZREM', finished, id)
        call('HDEL', results, id)
    elseif call('ZADD', finished, 'NX', int(expires), id) == 1 then
        local last = call('ZRANGE', finished, '-1', '-1', 'WITHSCORES')[2]
        call('PEXPIREAT', finished, int(math.max(call('PEXPIRETIME', results), math.ceil(last / 1000))))
    end
end

local function check_expiry(id, expires)
    if call('HEXISTS', results, id) == 0 then
        call('ZREM', finished, id)
        found.results = found.results + (tonumber(expires) > now and 1 or 0)
    end
end

local function check_control_field(field)
    local name = field:sub(#HEADER + 1)
    local header = call('HMGET', control, HEADER .. name)[1]
    if field == PAUSED then
        call('ZADD', ticks, '-1', PAUSED)
    elseif field ~= HEADER .. name and field ~= DATA .. name then
        call('HDEL', control, field)
    elseif header and #header > TIMING_AT and call('HEXISTS', control, DATA .. name) == 1 then
        index_schedule(name, header)
    elseif call('HDEL', control, HEADER .. name, DATA .. name) > 0 then
        call('ZREM', ticks, HEADER .. name, DATA .. name)
        found.schedules = found.schedules + 1
    end
end

local function check_tick(member)
    if member == PAUSED then
        call('HSET', control, PAUSED, '1')
    elseif call('HEXISTS', control, member) == 0 then
        call('ZREM', ticks, member)
        found.schedules = found.schedules + (member:sub(1, #HEADER) == HEADER and 1 or 0)
    end
end
