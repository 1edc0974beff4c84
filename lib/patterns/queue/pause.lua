#!lua flags=allow-oom
--#option resumes
--#repeatable
-- Pauses or resumes the queue. It works on one that needs repair too.
--
-- KEYS   see includes/key_names.lua
-- Reply  0
--#include core/includes/permission.lua
--#include core/includes/wake.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
call('HLEN', control) -- Fails if it is of another type.
--#if resumes
require_command('HDEL', control, '')
call('ZREM', ticks, PAUSED)
call('HDEL', control, PAUSED)
wake(channel)
--#else
require_command('HSET', control, '', '')
call('ZADD', ticks, '-1', PAUSED)
call('HSET', control, PAUSED, '1')
--#end
return 0
