-- Statements that raise NOPERM unless the user may run the commands of trim.lua.
--#needs board, stamps, levels, require_once
--#if stamped or dense
require_once('ZRANGE', board, '0', '0')
require_once('ZREM', board, '')
--#else
require_once('ZREMRANGEBYRANK', board, '0', '0')
--#end
--#if stamped
require_once('HDEL', stamps, '')
--#end
--#if dense
require_once('ZREMRANGEBYSCORE', levels, '0', '0')
--#end
