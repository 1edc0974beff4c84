-- Where the fields of a schedule's header begin: see ticks.h. The timing is the zone and the expression.
--#defines JOB_PRIORITY_AT, TIMING_AT, index_schedule
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
local JOB_PRIORITY_AT, TIMING_AT = 36, 37

-- Gives a schedule's two members of ticks their scores.
local function index_schedule(name, header)
    local next_ms, since_ms = struct.unpack('>I7I7', header)
    call('ZADD', ticks, string.format('%d', next_ms), HEADER .. name, string.format('%d', -since_ms),
        DATA .. name)
end
