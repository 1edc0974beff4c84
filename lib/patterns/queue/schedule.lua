#!lua
--#repeatable
-- Declares a schedule. One that exists with the same zone and expression keeps its place in time.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the name
-- ARGV[2]  the header from JOB_PRIORITY_AT on
-- ARGV[3]  the payload
-- Reply    0
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/schedule_header.lua
--#include patterns/queue/includes/check_control.lua
local name = ARGV[1]
local old = call('HMGET', control, HEADER .. name)[1]
local header = struct.pack('>I7I7I7I7I7', 0, math.floor(server_us() / 1000), 0, 0, 0) .. ARGV[2]
local is_same = old and old:sub(TIMING_AT) == header:sub(TIMING_AT)
if is_same then
    header = old:sub(1, JOB_PRIORITY_AT - 1) .. ARGV[2]
end
require_command('HSET', control, '', '')
index_schedule(name, header)
call('HSET', control, HEADER .. name, header, DATA .. name, ARGV[3])
if not is_same then
    redis.pcall('SPUBLISH', channel, 'schedule') -- Busy workers listen for this word.
end
return 0
