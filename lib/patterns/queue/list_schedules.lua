#!lua flags=no-writes
--#option due
-- Reads a page of the schedules, the soonest first. With due: those that need attention, without payloads.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  how many to skip
-- ARGV[2]  the most schedules
-- Reply    the time in ms, how many schedules there are, and an array of each one's name, header and payload
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/lost_key.lua
--#include patterns/queue/includes/reply_limit.lua
--#include patterns/queue/includes/check_control.lua
local now_ms = math.floor(server_us() / 1000)
--#if due
local members = call('ZRANGEBYSCORE', ticks, '-inf', int(-now_ms - STEP_BACK_MS), 'LIMIT', ARGV[1], ARGV[2])
if #members == 0 then
    members = call('ZRANGEBYSCORE', ticks, '0', int(now_ms), 'LIMIT', ARGV[1], ARGV[2])
end
--#else
local members = call('ZRANGEBYSCORE', ticks, '0', '+inf', 'LIMIT', ARGV[1], ARGV[2])
--#end
local page, bytes = {}, 0
for i, member in ipairs(members) do
    if bytes >= MAX_REPLY_BYTES then
        break
    end
    local name = member:sub(#HEADER + 1)
    --#if due
    local header, payload = call('HMGET', control, HEADER .. name)[1], ''
    --#else
    local header, payload = unpack(call('HMGET', control, HEADER .. name, DATA .. name))
    --#end
    if not (header and payload) then
        error({ err = LOST_KEY })
    end
    page[3 * i - 2], page[3 * i - 1], page[3 * i], bytes = name, header, payload, bytes + #header + #payload
end
return { now_ms, math.floor(call('ZCARD', ticks) / 2), page }
