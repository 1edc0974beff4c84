#!lua flags=allow-oom
--#repeatable
-- Moves schedules on to their next ticks, and adds the jobs of those that were due. Many workers may ask
-- for the same: a schedule is left alone unless its header is still the one that the caller read.
--
-- KEYS          see includes/key_names.lua
-- ARGV[4i - 3]  schedule i's name
-- ARGV[4i - 2]  its header as it was read
-- ARGV[4i - 1]  its new header
-- ARGV[4i]      the id of its job, or nothing
-- Reply         the ms until a schedule needs attention again, or -1 if there is none
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/lost_key.lua
--#include patterns/queue/includes/next_tick.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/schedule_header.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local moved = {}
--#include patterns/queue/includes/check_control.lua
for i = 1, #ARGV, 4 do
    local name, header, id = ARGV[i], ARGV[i + 1], ARGV[i + 3]
    if call('HMGET', control, HEADER .. name)[1] == header then
        moved[#moved + 1] = i
        if id ~= '' and not call('HMGET', records, id)[1] then
            local payload = call('HMGET', control, DATA .. name)[1] or error({ err = LOST_KEY })
            changes.set_payload(id, payload)
            changes.start(id, struct.pack('>c0c0I4I4Bc0I7I7', 'r', NO_LEASE, 0, #payload,
                header:byte(JOB_PRIORITY_AT), '--------', now, now), 0, '')
        end
    end
end
if #moved > 0 then
    require_command('ZADD', ticks, '0', '')
    require_command('HSET', control, '', '')
    require_command('ZRANGEBYSCORE', ticks, '0', '0')
    require_command('ZRANGE', ticks, '0', '0')
    changes.commit(nil, true)
end
for _, i in ipairs(moved) do
    index_schedule(ARGV[i], ARGV[i + 2])
    call('HSET', control, HEADER .. ARGV[i], ARGV[i + 2])
end
return ms_to_next_tick(now) or -1
