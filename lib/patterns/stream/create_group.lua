#!lua
--#repeatable
-- Creates a group, and the stream if it is missing.
--
-- KEYS[1]  the stream
-- ARGV[1]  the group
-- ARGV[2]  the id to start after; absent for the end of the stream
-- Reply    1 if the group is new, else 0
--#include core/includes/number.lua
--#include patterns/stream/includes/xinfo.lua
local key = KEYS[1]
local options = { ARGV[2] or '$', 'MKSTREAM' }
-- Unless it is told how many entries the group has skipped, the server cannot count its lag.
if not ARGV[2] and redis.call('EXISTS', key) == 1 then
    local info = to_table(redis.call('XINFO', 'STREAM', key))
    options[3], options[4] = 'ENTRIESREAD', int(info['entries-added'])
end
local reply = redis.pcall('XGROUP', 'CREATE', key, ARGV[1], unpack(options))
if reply.err then
    return reply.err:find('^BUSYGROUP') and 0 or reply
end
return 1
