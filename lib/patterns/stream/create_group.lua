#!lua
-- KEYS: the stream
-- ARGV: group; the id to start after, or nothing for the end
-- Reply: 1 if the group is new, else 0
--#repeatable
--#include core/includes/number.lua
--#include patterns/stream/info.lua
local key = KEYS[1]
local options = { ARGV[2] or '$', 'MKSTREAM' }
-- Unless it is told how many entries the group has skipped, the server cannot count its lag.
if not ARGV[2] and redis.call('EXISTS', key) == 1 then
    options[3], options[4] = 'ENTRIESREAD', int(named(redis.call('XINFO', 'STREAM', key))['entries-added'])
end
local reply = redis.pcall('XGROUP', 'CREATE', key, ARGV[1], unpack(options))
if reply.err then
    return reply.err:find('^BUSYGROUP') and 0 or reply
end
return 1
