#!lua flags=allow-oom
-- Removes a schedule.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the name
-- Reply    1 if there was such a schedule, else 0
--#include core/includes/permission.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/check_control.lua
require_command('HDEL', control, '')
call('ZREM', ticks, HEADER .. ARGV[1], DATA .. ARGV[1])
return call('HDEL', control, HEADER .. ARGV[1], DATA .. ARGV[1]) > 0 and 1 or 0
