#!lua flags=no-writes
-- Reads a page of the dead jobs, oldest first.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  how many to skip
-- ARGV[2]  the most jobs
-- Reply    see includes/reply.lua. The number is how many jobs are dead
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/reply.lua
--#include patterns/queue/includes/reply_limit.lua
--#include patterns/queue/includes/state.lua
local first, count = math.min(tonumber(ARGV[1]), dead_count), tonumber(ARGV[2])
local page = count > 0 and call('ZRANGE', dead, first, first + count - 1) or {}
local reply, ids, bytes = {}, {}, 0
for i, record in ipairs(call_all('HMGET', records, page)) do
    if bytes >= MAX_REPLY_BYTES then
        break
    end
    bytes = bytes + #record + struct.unpack('>I4', record, SIZE_AT)
    ids[i], reply[2 * i - 1], reply[2 * i] = page[i], page[i], record
end
return jobs_reply(reply, ids, dead_count)
